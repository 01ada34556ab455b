"""What transformers' eager attention makes of a photo, a sound and a protein, in float32."""

import numpy as np
import torch
import transformers as hf

from attn_core.pretrained.catalog import IMAGE_MODEL, PROTEIN_MODEL, SPEECH_MODEL

EAGER = {"attn_implementation": "eager", "dtype": torch.float32}
hf.logging.set_verbosity_error()
hf.logging.disable_progress_bar()


def photo_oracle():
    model = hf.AutoModel.from_pretrained(IMAGE_MODEL.name, **EAGER)
    processor = hf.BitImageProcessorPil.from_pretrained(IMAGE_MODEL.name)

    @torch.no_grad()
    def expected(pixels):
        """Of pixels that have their final size: the processor's own choice would crop them."""
        given = processor(pixels, do_resize=False, do_center_crop=False, return_tensors="pt")
        out = model(**given, output_attentions=True)
        return {"attentions": torch.cat(out.attentions), "output": out.last_hidden_state[0]}

    return expected


def sound_oracle():
    model = hf.WhisperForConditionalGeneration.from_pretrained(SPEECH_MODEL.name, **EAGER)
    processor = hf.WhisperProcessor.from_pretrained(SPEECH_MODEL.name)

    @torch.no_grad()
    def expected(samples):
        mel = processor(samples, sampling_rate=16000, return_tensors="pt").input_features
        written = model.generate(mel, task="transcribe", return_dict_in_generate=True).sequences
        out = model(mel, decoder_input_ids=written[:, :-1], output_attentions=True)
        return {
            "text": np.array(processor.decode(written[0], skip_special_tokens=True).strip()),
            "ids": written[0, :-1],
            "mel": mel[0].T,
            "encoder": torch.cat(out.encoder_attentions),
            "decoder": torch.cat(out.decoder_attentions),
            "cross": torch.cat(out.cross_attentions),
        }

    return expected


def protein_oracle():
    model = hf.EsmForMaskedLM.from_pretrained(PROTEIN_MODEL.name, **EAGER).esm
    tokenizer = hf.AutoTokenizer.from_pretrained(PROTEIN_MODEL.name)

    @torch.no_grad()
    def expected(sequence):
        given = tokenizer(sequence, return_tensors="pt")
        out = model(**given, output_attentions=True)
        return {
            "attentions": torch.cat(out.attentions),
            "output": out.last_hidden_state[0],
            "contacts": model.contact_head(given.input_ids, torch.stack(out.attentions, 1))[0],
        }

    return expected
