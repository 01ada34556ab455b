# %% [markdown] lang="en"
r"""
# 6. The backward pass

A model learns by asking how its loss changes with each of its numbers. That **gradient** is found by going
through the computation backwards. You will write the backward pass of softmax and of attention, and then
train a head with nothing but your own gradients.

A gradient always has the shape of the thing that it belongs to. Lesson: *Training*. `softmax` and
`scaled_dot_product_attention` are given below. `...` stands for any batch axes.
"""

# %% [markdown] lang="ja"
r"""
# 6. 逆伝播

モデルは、各パラメータを少し変えると損失がどう変わるかを調べて学習します。この**勾配**は、計算を逆にたどることで求まります。この課題では、ソフトマックスとアテンションの逆伝播を実装し、自分で求めた勾配だけでヘッドを学習させます。

勾配の形状は、対応する配列の形状と必ず同じです。対応するレッスン：「学習」。`softmax` と `scaled_dot_product_attention` は下に用意してあります。`...` は任意個のバッチの軸を表します。
"""

# %% given="setup"
import numpy as np

from attn_core import scaled_dot_product_attention, softmax
from solutions.picture import show

# %% [markdown] lang="en"
r"""
## `softmax_backward(weights, grad_weights)`

`weights` is $p = \mathrm{softmax}(s)$, and `grad_weights` is the loss's gradient $g$ for $p$. Return the gradient for the scores $s$. Raising one score raises its own weight and lowers all the others:

$$\frac{\partial p_i}{\partial s_j} = p_i\,(\delta_{ij} - p_j) \qquad \mathrm{result}_j = \sum_i g_i\,\frac{\partial p_i}{\partial s_j}$$

$\partial p_i / \partial s_j$ is how fast weight $i$ changes as score $j$ rises; you need only the algebra. $\delta_{ij}$ is 1 if $i = j$, and otherwise 0.

**By hand.** For $p = [0.5, 0.5]$ and $g = [1, 0]$: $[0.5 \times (1 - 0.5),\ 0.5 \times (0 - 0.5)] = [0.25, -0.25]$.

**Shapes.** Both arguments and the result are `(..., m)`. Each row along the last axis stands alone.

| The hidden tests check | What they demand |
|---|---|
| values | The formula, on matrices. |
| shapes and batches | A single vector, and any batch axes. |
| extreme inputs | Weights of exactly 0 and 1, and large gradients. |
| arguments left unchanged | Every argument is the same after the call. |

<details><summary>Hint 1: no matrix is needed</summary>

Put the first formula into the second and split the sum. One part is a single term, and the other contains $\sum_i g_i p_i$, which is the same for the whole row.

</details>
<details><summary>Hint 2: a quick check</summary>

Adding a constant to all scores changes nothing, so each row of your result adds up to 0.

</details>
"""

# %% [markdown] lang="ja"
r"""
## `softmax_backward(weights, grad_weights)`

`weights` は $p = \mathrm{softmax}(s)$、`grad_weights` は $p$ についての損失の勾配 $g$ です。スコア $s$ についての勾配を返してください。あるスコアを上げると、その重みは増え、ほかの重みはすべて減ります。

$$\frac{\partial p_i}{\partial s_j} = p_i\,(\delta_{ij} - p_j) \qquad \mathrm{result}_j = \sum_i g_i\,\frac{\partial p_i}{\partial s_j}$$

$\partial p_i / \partial s_j$ は、スコア $j$ を上げたときの重み $i$ の変化率です。微分の計算は要らず、式の変形だけで解けます。$\delta_{ij}$ は、$i = j$ なら 1、そうでなければ 0 です。

**手計算**　$p = [0.5, 0.5]$、$g = [1, 0]$ のとき、$[0.5 \times (1 - 0.5),\ 0.5 \times (0 - 0.5)] = [0.25, -0.25]$ です。

**形状**　2つの引数と結果は、どれも `(..., m)` です。最後の軸に沿った各行を独立に計算します。

| 非公開テストの観点 | 求められること |
|---|---|
| 値 | 行列に対して式のとおりであること。 |
| 形状とバッチ | ベクトル1本でも、任意のバッチの軸でも動くこと。 |
| 極端な入力 | ちょうど 0 や 1 の重みと、大きな勾配で正しいこと。 |
| 引数を書き換えないこと | 呼び出しの後も、すべての引数が元のままであること。 |

<details><summary>ヒント1：行列は作らなくてよい</summary>

1つ目の式を2つ目に代入して、和を2つに分けます。一方は1項だけになり、もう一方には、行全体で共通の $\sum_i g_i p_i$ が現れます。

</details>
<details><summary>ヒント2：簡単な検算</summary>

すべてのスコアに同じ数を足しても何も変わらないので、結果の各行の合計は 0 になります。

</details>
"""


# %% answer="softmax_backward"
def softmax_backward(weights, grad_weights):
    """(..., m), (..., m) -> (..., m)"""
    ### BEGIN SOLUTION
    average = (weights * grad_weights).sum(axis=-1, keepdims=True)
    return weights * (grad_weights - average)
    ### END SOLUTION


# %% tests="softmax_backward"
grad = softmax_backward(np.array([[0.5, 0.5]]), np.array([[1.0, 0.0]]))
assert np.allclose(grad, [[0.25, -0.25]]), grad

# %% [raw] lang="en" mistakes="softmax_backward"
r"""
jacobian_diagonal = { title = "Only the term with i = j is used.", advice = "A score also changes every other weight of its row, through the total." }
total_ignored = { title = "Softmax's total is ignored.", advice = "This is the gradient of the numerator alone." }
unweighted_mean = { title = "The row's sum lacks its weights.", advice = "Each gradient in that sum counts as much as its weight." }
sum_over_everything = { title = "One sum is used for the whole array.", advice = "Each row has its own softmax, and so its own sum." }
gradient_sign = { title = "The gradient has the wrong sign.", advice = "Raising a score raises its own weight." }
"""

# %% [raw] lang="ja" mistakes="softmax_backward"
r"""
jacobian_diagonal = { title = "i = j の項しか使っていません。", advice = "スコアは、分母を通じて同じ行のほかの重みも変えます。" }
total_ignored = { title = "ソフトマックスの分母を考えていません。", advice = "これは分子だけの勾配です。" }
unweighted_mean = { title = "行の和に重みが掛かっていません。", advice = "和の中の各勾配は、その重みの分だけ効きます。" }
sum_over_everything = { title = "配列全体で1つの和を使っています。", advice = "ソフトマックスは行ごとなので、和も行ごとに求めます。" }
gradient_sign = { title = "勾配の符号が逆です。", advice = "スコアを上げると、その重みは増えます。" }
"""

# %% [markdown] lang="en"
r"""
## `attention_backward(Q, K, V, grad_output)`

The forward pass, with no mask, is

$$S = \frac{QK^\top}{\sqrt{d_k}} \qquad A = \mathrm{softmax}(S) \qquad \mathrm{output} = AV$$

`grad_output` is the gradient for the output. Go through the steps from last to first, and return `(grad_Q, grad_K, grad_V)`. One rule covers both products: if $Z = XY$ and $Z$ has the gradient $G$, then $X$ has $GY^\top$ and $Y$ has $X^\top G$.

**By hand.** $Q = [[1]]$, $K = [[0], [0]]$, $V = [[1], [0]]$, and `grad_output` is $[[1]]$. Then $A = [0.5, 0.5]$, so `grad_V` is $[[0.5], [0.5]]$. $A$ has the gradient $[1, 0]$ and $S$ has $[0.25, -0.25]$, so `grad_K` is $[[0.25], [-0.25]]$ and `grad_Q` is $[[0]]$.

**Shapes.** `Q` is `(..., n, d_k)`, `K` is `(..., m, d_k)`, `V` is `(..., m, d_v)` and `grad_output` is `(..., n, d_v)`.

| The hidden tests check | What they demand |
|---|---|
| values | All three gradients. `n`, `m`, `d_k` and `d_v` may all differ. |
| shapes and batches | Batch axes, the same on all four arguments. |
| extreme inputs | Scores from −10,000 to 10,000. |
| arguments left unchanged | Every argument is the same after the call. |

<details><summary>Hint 1: where to start</summary>

Run the forward pass again to get $A$.

</details>
<details><summary>Hint 2: it works only for one width</summary>

Dividing by a constant is a step too, and the gradient passes back through it.

</details>
<details><summary>Hint 3: the shape of `grad_K`</summary>

The rule gives the gradient for $K^\top$.

</details>
"""

# %% [markdown] lang="ja"
r"""
## `attention_backward(Q, K, V, grad_output)`

マスクのない順伝播は次のとおりです。

$$S = \frac{QK^\top}{\sqrt{d_k}} \qquad A = \mathrm{softmax}(S) \qquad \mathrm{output} = AV$$

`grad_output` は出力についての勾配です。各ステップを後ろから順にたどり、`(grad_Q, grad_K, grad_V)` を返してください。行列積には、次の規則を使います。$Z = XY$ で $Z$ の勾配が $G$ なら、$X$ の勾配は $GY^\top$、$Y$ の勾配は $X^\top G$ です。

**手計算**　$Q = [[1]]$、$K = [[0], [0]]$、$V = [[1], [0]]$ で、`grad_output` が $[[1]]$ とします。$A = [0.5, 0.5]$ なので、`grad_V` は $[[0.5], [0.5]]$ です。$A$ の勾配は $[1, 0]$、$S$ の勾配は $[0.25, -0.25]$ なので、`grad_K` は $[[0.25], [-0.25]]$、`grad_Q` は $[[0]]$ です。

**形状**　`Q` は `(..., n, d_k)`、`K` は `(..., m, d_k)`、`V` は `(..., m, d_v)`、`grad_output` は `(..., n, d_v)` です。

| 非公開テストの観点 | 求められること |
|---|---|
| 値 | 3つの勾配がすべて正しいこと。`n`、`m`、`d_k`、`d_v` はすべて異なることがあります。 |
| 形状とバッチ | 4つの引数に共通のバッチの軸があっても動くこと。 |
| 極端な入力 | −10,000 から 10,000 までのスコアで正しいこと。 |
| 引数を書き換えないこと | 呼び出しの後も、すべての引数が元のままであること。 |

<details><summary>ヒント1：最初にすること</summary>

順伝播をもう一度計算して $A$ を求めます。

</details>
<details><summary>ヒント2：次元数が 1 のときしか合わない</summary>

定数で割る計算も1つのステップなので、逆伝播でも考慮する必要があります。

</details>
<details><summary>ヒント3：`grad_K` の形状</summary>

規則から得られるのは $K^\top$ の勾配です。

</details>
"""


# %% answer="attention_backward"
def attention_backward(Q, K, V, grad_output):
    """-> (..., n, d_k), (..., m, d_k), (..., m, d_v)"""
    ### BEGIN SOLUTION
    _, A = scaled_dot_product_attention(Q, K, V)
    grad_A = grad_output @ np.swapaxes(V, -1, -2)
    grad_S = softmax_backward(A, grad_A) / np.sqrt(Q.shape[-1])
    return grad_S @ K, np.swapaxes(grad_S, -1, -2) @ Q, np.swapaxes(A, -1, -2) @ grad_output
    ### END SOLUTION


# %% tests="attention_backward"
one = np.ones((1, 1))
grad_Q, grad_K, grad_V = attention_backward(one, np.zeros((2, 1)), np.array([[1.0], [0.0]]), one)
assert np.allclose(grad_Q, [[0]]), grad_Q
assert np.allclose(grad_K, [[0.25], [-0.25]]), grad_K
assert np.allclose(grad_V, [[0.5], [0.5]]), grad_V

# %% [raw] lang="en" mistakes="attention_backward"
r"""
gradient_unscaled = { title = "The scale is missing from the gradients for Q and K.", advice = "The forward pass divides the scores, so the backward pass goes through that step too. A width of 1 hides this." }
softmax_skipped = { title = "The gradient does not pass through softmax.", advice = "You have the gradient for the weights. The scores are one step farther back." }
gradient_transpose = { title = "A transpose is missing or misplaced.", advice = "Each gradient has the shape of what it belongs to. Try n different from m." }
"""

# %% [raw] lang="ja" mistakes="attention_backward"
r"""
gradient_unscaled = { title = "Q と K の勾配にスケーリングが掛かっていません。", advice = "順伝播でスコアを割っているので、逆伝播もそのステップを通ります。d_k = 1 では違いが現れません。" }
softmax_skipped = { title = "勾配がソフトマックスを通っていません。", advice = "求めたのは重みの勾配です。スコアは、もう1ステップ手前にあります。" }
gradient_transpose = { title = "転置がないか、位置が違います。", advice = "勾配の形状は、対応する配列と同じです。n と m が異なる例で試しましょう。" }
"""

# %% [markdown] lang="en"
r"""
## Put your code to work

Six positions start with random queries and keys. The task is to return the values in reverse order, and the values are new at every step. Only your gradients tell the head where to look. The loss should fall, and the weights should end up on the other diagonal.
"""

# %% [markdown] lang="ja"
r"""
## 作った関数を使ってみよう

6つの位置のクエリとキーを乱数で初期化し、バリューを逆順に並べて返すように学習させます。バリューはステップごとに作り直します。どこを見ればよいかの手がかりは、実装した関数が求める勾配だけです。損失が下がり、重みが右上から左下への対角線に並ぶことを確かめましょう。
"""

# %% picture="trained"
rng = np.random.default_rng(0)
Q, K = 0.3 * rng.normal(size=(2, 6, 8))
for step in range(401):
    V = rng.normal(size=(6, 16))
    output, weights = scaled_dot_product_attention(Q, K, V)
    error = output - V[::-1]
    grad_Q, grad_K, _ = attention_backward(Q, K, V, error)
    Q, K = Q - 0.1 * grad_Q, K - 0.1 * grad_K
    if step % 100 == 0:
        print(step, round(float((error**2).mean()), 4))
show(weights, list("123456"), list("123456"), "The head that you trained")  # [en]
show(weights, list("123456"), list("123456"), "自分で学習させたヘッド")  # [ja]

# %% [markdown] lang="en"
r"""
## Explain it (2 points, marked by your instructor)

Suppose a head starts with almost all of its weight on the **wrong** key. Its loss is large. Use your formula for `softmax_backward` to say why it still learns very slowly.
"""

# %% [markdown] lang="ja"
r"""
## 説明しよう（2点・教員が採点します）

あるヘッドが、重みのほぼすべてを**間違った**キーに置いた状態から始まるとします。損失は大きいのに、学習はなかなか進みません。その理由を `softmax_backward` の式から説明してください。
"""

# %% [markdown] lang="en" written="explain"
r"""
Each gradient is $p_j (g_j - \sum_i p_i g_i)$. For the other keys, the right one included, $p_j$ is nearly 0. For the chosen key the average is nearly its own $g_j$, so the bracket is nearly 0. Hardly any gradient reaches Q and K.
"""

# %% [markdown] lang="ja" written="explain"
r"""
各勾配は $p_j (g_j - \sum_i p_i g_i)$ です。正しいキーを含むほかのキーでは $p_j$ がほぼ 0 です。重みが集中したキーでは、重み付き平均 $\sum_i p_i g_i$ がほぼ $g_j$ に等しいので、括弧の中がほぼ 0 です。そのため Q と K にはほとんど勾配が届きません。
"""
