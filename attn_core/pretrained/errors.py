"""Why a model could not be loaded or run."""

MESSAGES = {
    "offline": "Could not reach the model hub to download {name}. Check the network and try again.",
    "refused": "The model hub has no public model called {name}, or refused it. Check the name.",
    "disk": "There is no room on the disk for {name}. Free some space, or set HF_HOME elsewhere.",
    "missing": "{name} has no {file}. It needs config.json, safetensors weights and a tokenizer.",
    "broken": "{file} is damaged or incomplete. Delete it and download the model again.",
    "family": "{name} is a {found} model. The families that can be run are {known}.",
    "setting": "This model needs {setting}, which is not supported. Try another checkpoint.",
    "empty": "The text has no tokens. Give at least one word.",
    "too_long": "The text has {count} tokens, and the limit is {limit}. Shorten it.",
}


class ModelError(ValueError):
    """`kind` and `values` let a page say the same in its reader's language."""

    def __init__(self, kind: str, **values: object) -> None:
        super().__init__(MESSAGES[kind].format(**values))
        self.kind, self.values = kind, values
