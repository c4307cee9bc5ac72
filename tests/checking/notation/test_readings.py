"""Each way of writing that authors have, with a true step and a false twin."""

from pathlib import Path

import pytest

from derivations.checking.check import Options, check_document
from derivations.checking.sources import load

ACCEPTED = ("proved", "tested")
GRAM = r"(\mathbf X^t \mathbf X)^{-1} \mathbf X^t"

# The text before it, a row, a true next row and a false one.
READINGS = {
    "small t as a transpose": ("", rf"{GRAM} \mathbf X \mathbf b", r"\mathbf b", r"2 \mathbf b"),
    "small t as a power": (
        "Let $P$ be a square matrix and $t$ a positive integer.",
        "P^t P",
        "P^{t+1}",
        "P^{t-1}",
    ),
    "prime within braces": (
        "",
        r"(\mathbf{X'}\mathbf{X} \mathbf A)'",
        r"\mathbf A' \mathbf{X'}\mathbf{X}",
        r"\mathbf{X'}\mathbf{X} \mathbf A'",
    ),
    "label as a power": (
        "",
        r"\sum_{i=1}^n (\mathbf x^i - \mathbf m)",
        r"\sum_{i=1}^n \mathbf x^i - n \mathbf m",
        r"\sum_{i=1}^n \mathbf x^i - \mathbf m",
    ),
    "decimal with no zero": ("", r"\frac{.25}{.50}", "0.5", "0.05"),
    "unit": ("", r"\frac12 + \frac14", r"0.75 \text{ bits}", r"0.85 \text{ bits}"),
    "constant in words": (
        r"As a function of $\theta$,",
        r"(\theta - x)^2",
        r"\theta^2 - 2x\theta + \text{terms independent of } \theta",
        r"\theta^2 + \text{terms independent of } \theta",
    ),
    "standard deviation": (
        "",
        r"\ln \mathcal N(x | 0, \sigma)",
        r"-\frac12 \ln (2\pi\sigma^2) - \frac{x^2}{2\sigma^2}",
        r"-\frac12 \ln (2\pi\sigma^2) - \frac{x^2}{2\sigma}",
    ),
    "lost square of a variance": (
        r"Let $y \sim \mathcal N(m, s^2)$.",
        r"-\frac12 \ln (2\pi\sigma^2) - \frac{x^2}{2\sigma^2}",
        r"\ln \mathcal N(x | 0, \sigma^2)",
        r"\ln \mathcal N(x | 0, \sigma)",
    ),
    "evaluation under a bracket": ("", r"\left[\frac{d}{dt} e^{at}\right]_{t=0}", "a", "1"),
    "diagonal of a list": (
        "",
        r"\mathrm{tr}\,\mathrm{diag}(d_1, \dots, d_p)",
        r"\sum_{j=1}^p d_j",
        r"\sum_{j=1}^p d_j^2",
    ),
    "powers with dots": (
        "",
        r"1 + q + \dots + q^{n-1}",
        r"\frac{1-q^n}{1-q}",
        r"\frac{1-q^{n-1}}{1-q}",
    ),
    "two subscripts with dots": (
        "",
        r"b_1 x_{n1} + \dots + b_D x_{nD}",
        r"\sum_{d=1}^D b_d x_{nd}",
        r"\sum_{d=2}^D b_d x_{nd}",
    ),
    "gradient as a row": (
        "",
        r"\frac{\partial}{\partial \mathbf w} \mathbf w^T \mathbf A \mathbf x",
        r"\mathbf x^T \mathbf A^T",
        r"\mathbf x^T \mathbf A",
    ),
    "sum after a minus sign": (
        "",
        r"-\sum_{i=1}^n a_i + b_i",
        r"-\sum_{i=1}^n a_i - \sum_{i=1}^n b_i",
        r"-\sum_{i=1}^n a_i + \sum_{i=1}^n b_i",
    ),
    "sum over all its terms": (
        "",
        r"\sum_{i=1}^n (x_i - m)^2",
        r"\sum_{i=1}^n x_i^2 - 2 x_i m + m^2",
        r"\sum_{i=1}^n x_i^2 - 2 x_i m - m^2",
    ),
    "the other index runs": (
        "",
        r"(\mathbf S \mathbf y)_i",
        r"\sum_{i \ne j} S_{ij} y_j + S_{ii} y_i",
        r"\sum_{i \ne j} S_{ji} y_j + S_{ii} y_i",
    ),
    "measure": (
        "",
        r"\int (x + 1) \, dF(x)",
        r"\int x \, dF(x) + \int dF(x)",
        r"\int x \, dF(x) + x",
    ),
    "variable under the sign": ("", r"\int_x p(x, y)", "p(y)", "p(x)"),
    "events side by side": ("", "P(AB) + P(AB^c)", "P(A)", "P(B)"),
    "intersection of relations": (
        "",
        r"P(X=1 \cap Y=2)",
        "P(X=1 | Y=2) P(Y=2)",
        "P(X=1 | Y=2) P(X=1)",
    ),
    "indicator of an event": ("", "E[I_A^2]", "E[I_A]", "E[I_A]^2"),
    "plain V": ("", "V(aX + b)", "a^2 V(X)", "a V(X)"),
    "dot product of plain letters": (
        r"Let $w, x \in \mathbb{R}^d$.",
        r"\|w + x\|^2",
        r"w \cdot w + 2 w \cdot x + x \cdot x",
        r"w \cdot w + 2 \|w\| \|x\| + x \cdot x",
    ),
    "a vector's letter as a number": (
        r"Let $X \in \mathbb{R}^n$ be a vector. Now let $X$ be one draw.",
        r"1 - \Pr(X \le x)",
        r"\Pr(X > x)",
        r"\Pr(X \le x)",
    ),
    "two matrices stay matrices": (
        r"Let $A$ and $B$ be $n \times n$ matrices.",
        "(A + B)^2",
        "A^2 + AB + BA + B^2",
        r"\frac{(A + B)^3}{A + B}",
    ),
    "a small matrix ends with its section": (
        "# One\nLet $a$ and $b$ be $n \\times n$ matrices.\n# Two\n",
        "(a + b)^2",
        "a^2 + 2ab + b^2",
        "a^2 + b^2",
    ),
    "name under a brace": ("", r"2 \underbrace{(a^2 + b^2)}_{=: s}", "2s", "s"),
    "identity under a brace": ("", r"\underbrace{(a+b)^2}_{=a^2+b^2} - a^2", "2ab + b^2", "b^2"),
    "case that starts with a sign": (
        "",
        r"\begin{cases} 2 & \text{if } -1 < a \\ 0 & \text{otherwise} \end{cases}",
        r"2 \cdot \mathbb{1}(a > -1)",
        r"2 \cdot \mathbb{1}(a > 1)",
    ),
    "sum over all x": ("", r"\sum_{\text{all } x} 2 p(x)", "2", "1"),
    "thousands in a fraction": ("", r"\frac{3,500 - 2,800}{100}", "7", "8"),
    "dots up to a number": (
        "",
        r"E[X_1 + \dots + X_5]",
        r"E[X_1] + \dots + E[X_5]",
        r"E[X_1] + \dots + E[X_4]",
    ),
    "subscript after braces": ("", "2 ({1 - F}_X(u))", "2 - 2 F_X(u)", "2 + 2 F_X(u)"),
    "wedge as a minimum": ("", r"(x \wedge y) + (x \vee y)", "x + y", "2x"),
    "bar after a sum": (
        "",
        r"\int_1^2 (x - x^2) \, dx",
        r"\frac{x^2}{2} - \frac{x^3}{3} \Big|_1^2",
        r"\frac{x^2}{2} + \frac{x^3}{3} \Big|_1^2",
    ),
    "bar with its own bracket": (
        "",
        r"\left. a + x^2 \right|_0^1",
        "1",
        "a + 1",
    ),
    "differential left out": (r"Take $\int f \, dx$.", r"\int_0^a x^2", "a^3/3", "a^3/2"),
    "base ten": ("All logarithms are base 10.", r"\log (100 x)", r"2 + \log x", r"\ln (100 x)"),
    "in bits": ("The entropy, in bits, is", r"-\log \frac12", "1", r"\ln 2"),
    "stated standard deviation": (
        "The second parameter of a normal density is its standard deviation.",
        r"N(0 | 0, 4)",
        r"1 / \sqrt{32 \pi}",
        r"1 / \sqrt{8 \pi}",
    ),
    "abbreviations": ("$$SS_{res} = a$$ $$SSR = b$$", "SS_{res} + SSR", "a + b", "a - b"),
    "word in italics": (r"$$odds = \frac{p}{1-p}$$", "1 + odds", r"\frac{1}{1-p}", r"\frac{1}{p}"),
    "derivative in an inverse": (
        "",
        r"\frac{\partial}{\partial \mathbf A^{-1}} x^T \mathbf A^{-1} y",
        "x y^T",
        "y x^T",
    ),
    "derivative in a logarithm": ("", r"\frac{\partial}{\partial \log s} s^2", "2s^2", "2s"),
    "derivative in an entry": ("", r"\frac{\partial (w^T x)}{\partial w_j}", "x_j", "w_j"),
    "entrywise product": (
        "",
        r"(\mathbf a \odot \mathbf b)^T \mathbf c",
        r"\mathbf a^T (\mathbf b \odot \mathbf c)",
        r"\mathbf a^T (\mathbf b \odot \mathbf b)",
    ),
    "square of a vector": (
        "",
        r"(\mathbf x - \mathbf y)^2",
        r"\mathbf x^2 - 2 \mathbf x^T \mathbf y + \mathbf y^2",
        r"\mathbf x^2 - \mathbf y^2",
    ),
    "one-norm": ("", r"2 \|\mathbf w\|_1", r"2 \sum_i |w_i|", r"2 \sum_i w_i"),
    "primed product": ("", "(AB)'", "B'A'", "A'B'"),
    "e as a residual": ("With $e_i$ the residuals,", r"2 \ln e^x + e", "2x + e", "2x + 1"),
    "prescript": ("", "2 {}_nC_k", r"2 \binom{n}{n-k}", r"2 \binom{n}{k+1}"),
    "power of ten": ("", "1.5e-3", "0.0015", "0.015"),
    "inverse hyperbolic": (
        "",
        r"2 \tanh^{-1} x",
        r"\ln \frac{1+x}{1-x}",
        r"\ln \frac{1-x}{1+x}",
    ),
    "sum with no index": (
        "",
        r"\sum (x - \bar x)(y - \bar y)",
        r"\sum xy - \frac{\sum x \sum y}{n}",
        r"\sum xy - \sum x \sum y",
    ),
    "sum over outcomes": ("", r"\sum (ax + b) p(x)", r"a \sum x p(x) + b", r"a \sum x p(x) + nb"),
    "sigma as a sum": (
        "",
        r"\Sigma (x_i - \bar x)^2",
        r"\Sigma x_i^2 - n \bar x^2",
        r"\Sigma x_i^2 - \bar x^2",
    ),
    "bar over a product": (
        "",
        r"\frac1n \sum_{i=1}^n (x_i - \bar x)^2",
        r"\overline{x^2} - \bar x^2",
        r"\overline{x^2} + \bar x^2",
    ),
    "first n numbers": ("", r"\sum_{i \in [n]} 2", "2n", "n"),
    "difference of events": ("", r"P(A \setminus B)", r"P(A) - P(A \cap B)", "P(A) - P(B)"),
    "f as any density": ("", "f(x|y) f(y)", "f(x, y)", "f(y|x) f(y)"),
    "layer as a superscript": (
        "",
        r"\frac{\partial}{\partial w^l_{jk}} \sum_m w^l_{jm} a^{l-1}_m",
        "a^{l-1}_k",
        "a^l_k",
    ),
    "dots that never end": (
        "",
        r"R_{t+1} + \gamma R_{t+2} + \gamma^2 R_{t+3} + \cdots",
        r"\sum_{k=0}^\infty \gamma^k R_{t+k+1}",
        r"\sum_{k=0}^\infty \gamma^k R_{t+k}",
    ),
    "dots with a sign lost": (
        "",
        r"x_1 + x_2 + \cdots x_n",
        r"\sum_{i=1}^n x_i",
        r"\sum_{i=2}^n x_i",
    ),
    "dots over two terms": (
        "",
        r"x_1 - m + \dots + x_n - m",
        r"\sum_{i=1}^n x_i - nm",
        r"\sum_{i=1}^n x_i - 2m",
    ),
    "dots over two factors": (
        "",
        r"p^{x_1} q^{y_1} \cdots p^{x_n} q^{y_n}",
        r"\prod_{i=1}^n p^{x_i} q^{y_i}",
        r"q^{y_n} \prod_{i=1}^n p^{x_i}",
    ),
    "row with spaces": (
        "",
        r"[1 \quad x] \begin{bmatrix} a \\ b \end{bmatrix}",
        "a + bx",
        "ax + b",
    ),
    "a design stays a matrix": (
        r"$$\mathbf w = (\mathbf X^T \mathbf X)^{-1} \mathbf v$$",
        r"\mathbf X^T \mathbf X \mathbf u",
        r"(\mathbf u^T \mathbf X^T \mathbf X)^T",
        r"\mathbf u \mathbf X^T \mathbf X",
    ),
    "a vector keeps its side": (
        r"Let $A$ be an $n \times n$ matrix and $x \in \mathbb R^n$.",
        "2Ax",
        "Ax + Ax",
        "2xA",
    ),
    "no division by a matrix": (
        "",
        r"2 \mathbf A",
        r"2 \mathbf A \mathbf B^{-1} \mathbf B",
        r"2 \frac{\mathbf A}{\mathbf B} \mathbf B",
    ),
    "e as evidence": ("", r"\sum_z p(e | z) p(z)", "p(e)", "p(z)"),
    "plain letter under a sum": ("", r"\sum_T p(\mathbf T, x)", "p(x)", "1"),
    "minus before a function": (
        "",
        r"\sum_{i=1}^n -\log x_i",
        r"-\sum_{i=1}^n \log x_i",
        r"\sum_{i=1}^n \log x_i",
    ),
    "inverse weight is symmetric": (
        "",
        r"\nabla_x x^T V^{-1} x + \nabla_x x^T W^{-1} x",
        r"2 V^{-1} x + (W^{-1} + W^{-T}) x",
        r"2 V^{-1} x + 2 W^{-1} x",
    ),
    "bold function of numbers": (
        "",
        r"\ln (2 e^{\mathbf S(q)})",
        r"\mathbf S(q) + \ln 2",
        r"\mathbf S(q)",
    ),
    "dots within dots": (
        "",
        r"(a_{1,1} + \dots + a_{1,n}) + \dots + (a_{m,1} + \dots + a_{m,n})",
        r"\sum_{i=1}^m \sum_{j=1}^n a_{i,j}",
        r"m \sum_{j=1}^n a_{j,j}",
    ),
    "identity with a named size": (
        "",
        r"\mathbf X (\mathbf I_{N_0} + \mathbf B)",
        r"\mathbf X + \mathbf X \mathbf B",
        r"\mathbf X + \mathbf B \mathbf X",
    ),
    "prime as a command": (
        "",
        r"(X^{\prime}X A)^{\prime}",
        r"A^\prime X^{\prime}X",
        r"X^{\prime}X A^\prime",
    ),
    "prime before a coefficient": (
        "",
        r"\mathbf x' (\mathbf a + \mathbf b) + \mathbf x' \mathbf a",
        r"(2\mathbf a + \mathbf b)' \mathbf x",
        r"(\mathbf a + \mathbf b)' \mathbf x",
    ),
    "prime on the only letter": (
        "",
        r"(\lambda e^{-\lambda})'",
        r"(1 - \lambda) e^{-\lambda}",
        r"(1 + \lambda) e^{-\lambda}",
    ),
    "prime on the gamma function": (
        "",
        r"\frac{d}{da} \ln \Gamma(a)",
        r"\Gamma'(a) / \Gamma(a)",
        r"\Gamma'(a)",
    ),
    "derivative at a point": ("", r"\frac{d}{dz} \ln f(z_0)", "f'(z_0) / f(z_0)", "0"),
    "derivative before a step": (
        "",
        r"\frac{d^2}{dz^2} f(z_0) (z - z_0)^2",
        "f''(z_0) (z - z_0)^2",
        "2 f(z_0)",
    ),
    "gradient at an estimate": (
        r"Let $L(\theta) = \theta^3$.",
        r"\nabla_\theta L(\hat\theta)",
        r"3 \hat\theta^2",
        "0",
    ),
    "bar after a derivative": ("", r"\frac{d}{dt} e^{at} \Big|_{t=0}", "a", "0"),
    "bar with only a point": ("", r"\left. \frac{d}{ds} k s^3 \right|_{b}", "3 k b^2", "3 b s^2"),
    "bar with two points": ("", r"\left. a^2 b \right|_{a=3, b=2}", "18", "4b"),
    "partial at its arguments": (
        "Let $u(a, b) = a^2 b$.",
        r"\frac{\partial u}{\partial b}(a, b)",
        "a^2",
        "2ab",
    ),
    "derivative in a row": (
        "",
        r"\frac{\partial (\mathbf A \mathbf b)}{\partial \mathbf b^T}",
        r"\mathbf A",
        r"\mathbf A^T",
    ),
    "derivative with over": ("", r"{d \over dx} x^3", "3x^2", "x^2"),
    "gradient of a compound": ("", r"\nabla (x^T A x)", "(A + A^T) x", "2Ax"),
    "gradient in the usual letter": (
        r"We want $\nabla f(w)$.",
        r"\nabla \|w - y\|^2",
        "2(w - y)",
        "2(y - w)",
    ),
    "an index is not imaginary": (
        "",
        r"\sum_{u=1}^n \delta_{iu} x_u + x_i",
        r"x_i + \sum_{u=1}^n x_u \delta_{ui}",
        "x_i",
    ),
    "typical entry": (
        "Let $A = (a_{ij})$ and $B = [b_{ij}]$ be matrices.",
        "(AB)^T",
        "B^T A^T",
        "A^T B^T",
    ),
    "a sized matrix divides nothing": (
        r"Let $X$ be an $n \times p$ matrix.",
        "X",
        "(X^T)^T",
        "X^2 / X",
    ),
    "index from zero": (
        "",
        r"\sum_{k=0}^m r_{kj} - r_{0j}",
        r"\sum_{k=1}^m r_{kj}",
        r"\sum_{k=2}^m r_{kj}",
    ),
    "zero as a prior": (
        "Let $b_k = b_0 + N_k$.",
        r"\sum_{k=1}^K b_k",
        r"K b_0 + \sum_{k=1}^K N_k",
        r"K (b_0 + N_0) + \sum_{k=1}^K N_k",
    ),
    "numbered density": ("", r"\sum_{k=0}^1 k \pi_k(x)", r"\pi_1(x)", r"\pi_0(x)"),
    "numbered set": (
        r"Let $s_k = \sum_{n \in C_k} x_n$ and $t = \sum_k s_k$.",
        r"2 \sum_{n \in C_1} x_n",
        "2 s_1",
        "2 s_2",
    ),
    "two usual indices": ("Let $u_i = x_i - m$.", "u_i u_j", "(x_i - m)(x_j - m)", "(x_i - m)^2"),
    "variance before brackets": (
        "",
        r"\sigma^2 (p/N) + \sigma^2",
        r"\sigma^2 (p + N) / N",
        r"\sigma^2 (p + 1) / N",
    ),
    "brackets between superscripts": (
        "",
        r"\lambda (c^{[m]})^2 + h (c^{[m]})^2",
        r"(\lambda + h) (c^{[m]})^2",
        r"\lambda h (c^{[m]})^2",
    ),
    "function of a sum": (
        "Let $u(x) = x^2$, where $u > 0$ and $u$ is smooth.",
        "u(x + 1) - u(x)",
        "2x + 1",
        "u",
    ),
    "function of a variable": ("Take $M_Y$.", r"\frac{d}{dt} M_Y(3t)", "3 M_Y'(3t)", "M_Y'(3t)"),
    "cases as rows": (
        "",
        r"\sum_{i=1}^m (y^{(i)} - w^T x^{(i)})^2",
        r"\|y - Xw\|^2",
        r"\|y + Xw\|^2",
    ),
    "entry of a case": ("", r"\sum_{j=1}^d w_j x_j^{(i)}", "w^T x^{(i)}", "w^T w"),
    "rows against a vector": ("", r"\sum_{i=1}^n x_i y_i", "X^T y", "X y"),
    "cases as columns": (
        r"Let $X \in \mathbb R^{d \times m}$.",
        r"\sum_{i=1}^m x_i x_i^T",
        "X X^T",
        "X^T X",
    ),
    "dots as an inner product": (
        "",
        r"w_1 x_1 + w_2 x_2 + \dots + w_d x_d",
        r"\mathbf w^T \mathbf x",
        r"\mathbf w^T \mathbf w",
    ),
    "dots after brackets": (
        "",
        r"(s e^{y_1}) \times \cdots \times (s e^{y_n})",
        r"s^n \prod_{i=1}^n e^{y_i}",
        r"s \prod_{i=1}^n e^{y_i}",
    ),
    "dots both ways": (
        "",
        r"\begin{pmatrix} 1 & \dots & 1 \\ x_1 & \dots & x_n \end{pmatrix} (y_1, \dots, y_n)^T",
        r"(\sum_{i=1}^n y_i, \sum_{i=1}^n x_i y_i)^T",
        r"(n, \sum_{i=1}^n x_i y_i)^T",
    ),
    "dots down a diagonal": (
        "",
        r"\mathrm{tr} \begin{bmatrix} d_1 & & \\ & \ddots & \\ & & d_n \end{bmatrix}",
        r"\sum_{i=1}^n d_i",
        r"\prod_{i=1}^n d_i",
    ),
    "stacked with semicolons": (
        "",
        r"(\mathbf w; b)^T (\mathbf x; 1)",
        r"\mathbf w^T \mathbf x + b",
        r"\mathbf w^T \mathbf x + 1",
    ),
    "script on bold letters": (
        "",
        r"\mathbf{Bu}_1 + \mathbf{Bu}_2",
        r"\mathbf B (\mathbf u_1 + \mathbf u_2)",
        r"2 \mathbf{Bu}_1",
    ),
    "power after braces": ("", "2 ({1 - e}^{-x})", "2 - 2e^{-x}", "2 (1 - e)^{-x}"),
    "two signs for pairs": (
        "",
        r"\sum \sum_{i \ne j} x_i x_j",
        r"(\sum_i x_i)^2 - \sum_i x_i^2",
        r"(\sum_i x_i)^2",
    ),
    "pairs between ends": ("", r"\sum_{1 \le i \ne j \le n} c", "n (n - 1) c", "n^2 c"),
    "sum that is bound again": (
        "",
        r"\sum_x \sum_y a(x, y) - \sum_x c(y)",
        r"\sum_x (\sum_y a(x, y)) - \sum_x c(y)",
        r"\sum_x \sum_y (a(x, y) - \sum_x c(y))",
    ),
    "bare sum beside a full one": (
        "",
        r"\sum_n (t_{nj} - y_{nj})",
        r"-\sum (y_{nj} - t_{nj})",
        r"\sum (y_{nj} - t_{nj})",
    ),
    "combinations": ("", "C_n^k k!", r"\frac{n!}{(n-k)!}", r"\frac{n!}{k!}"),
    "D as a variance": ("", "D(aX + b)", "a^2 D(X)", "a D(X)"),
    "moments with no brackets": ("", "EX^2 - (EX)^2", "DX", "EX"),
    "Var of a small letter": (
        r"Let $\mathrm{Var}(s) = v_s + s$.",
        r"\mathrm{Var}(2X)",
        r"4 \mathrm{Var}(X)",
        "v_s + 2X",
    ),
    "e as an error": ("", r"\mathrm{Cov}(x, 2e)", r"2 \mathrm{Cov}(x, e)", "0"),
    "increment": (
        "",
        r"\frac{\Delta y}{\Delta x} \cdot 2",
        r"\frac{2 \Delta y}{\Delta x}",
        r"\frac{2y}{x}",
    ),
    "differential as a factor": (
        "",
        r"e^{-x} x \, \mathrm dx",
        r"\frac{x \, \mathrm dx}{e^x}",
        r"\frac{x \, \mathrm dy}{e^x}",
    ),
    "positive part": ("", "(x - d)^+ - (d - x)^+", "x - d", "|x - d|"),
    "and as a cap": ("", r"E(X \land u) + E(X \vee u)", "E(X) + u", "2 E(X)"),
    "weighted norm": (
        "",
        r"\|\mathbf x\|_{\mathbf A}^2",
        r"\mathbf x^T \mathbf A \mathbf x",
        r"\mathbf x^T \mathbf x",
    ),
    "log-normal law": (r"Let $X \sim \ln \mathcal N(m, s^2)$.", "E[X]", "e^{m + s^2/2}", "m"),
    "conditional under E": (
        "",
        r"\sum_Z p(Z | X) \ln p(X, Z)",
        r"E_{Z | X}[\ln p(X, Z)]",
        r"E_{Z | X}[\ln p(Z)]",
    ),
    "operation after a bar": ("", r"x^2 + 2x \quad | + 1 - 1 \\ ", "(x + 1)^2 - 1", "(x + 1)^2"),
    "bracket as a bar": ("", r"\left. x^2 \right]_1^2", "3", "4"),
    "cases as row vectors": (
        "",
        r"\sum_{i=1}^n (y_i - \mathbf x_i \mathbf b)^2",
        r"\|\mathbf y - \mathbf X \mathbf b\|^2",
        r"\|\mathbf y + \mathbf X \mathbf b\|^2",
    ),
    "entries of a diagonal": (
        "Let $D$ be a diagonal matrix.",
        r"\mathrm{tr}(D^2)",
        r"\sum_{j=1}^p d_j^2",
        r"(\sum_{j=1}^p d_j)^2",
    ),
    "intercept beside a vector": (
        "",
        r"\beta_0 + \sum_{j=1}^p x_j \beta_j",
        r"\beta_0 + x^T \beta",
        r"2 \beta_0 + x^T \beta",
    ),
    "minus after exp": ("", r"\exp -\frac12 x^2", "e^{-x^2/2}", "e^{-1/2} x^2"),
    "dots between densities": (
        "",
        r"p(x_1) p(x_2) \cdots p(x_n)",
        r"\prod_{i=1}^n p(x_i)",
        "p(x_1)^n",
    ),
    "dots through a chain": (
        "",
        r"p(x_2 | x_1) \cdots p(x_n | x_{n-1})",
        r"\prod_{i=2}^n p(x_i | x_{i-1})",
        r"\prod_{i=2}^n p(x_{i-1} | x_i)",
    ),
    "dots up and down": (
        "",
        r"a^2 u_{t-2} + a^3 u_{t-3} + \dots + a^t u_0",
        r"\sum_{j=2}^t a^j u_{t-j}",
        r"\sum_{j=2}^t a^j u_j",
    ),
    "dots that repeat": ("", r"p + p + \dots + p", "np", "(n + 1) p"),
    "two typed dots": ("", "X_1 + .. + X_n", r"\sum_{i=1}^n X_i", r"\sum_{i=2}^n X_i"),
    "ends on round brackets": ("", "(x^2)_0^3", "9", "27"),
    "differential of a function": ("", r"\int_0^\infty x \, d e^{-x}", "-1", "1"),
    "differential of brackets": ("", r"\int_0^1 x \, d(x^2 + 1)", "2/3", "1/2"),
    "derivative with a slash": ("", "d(x^3)/dx", "3x^2", "x^2"),
    "functional": ("", "H[p(x)] q(z) + H[p(x)] q(z)", "2 q(z) H[p(x)]", "2 H[q(z)] p(x)"),
    "sum and difference of events": ("", "P(A + B)", "P(A - B) + P(B)", "P(A) + P(B)"),
    "D among matrices": ("", "(Xv)^T D (Xv)", "v^T X^T D X v", r"(Xv)^T \mathrm{Var}(Xv)"),
    "density as in R": (
        "",
        r"\mathrm{dbeta}(x, a, b) B(a, b)",
        "x^{a-1} (1-x)^{b-1}",
        "x^a (1-x)^b",
    ),
    "normal as in R": ("", "dnorm(0, 0, s)", r"1 / \sqrt{2 \pi s^2}", r"1 / \sqrt{\pi s^2}"),
    "bare name under a brace": ("", r"2 \underbrace{(u^2 + v^2)}_{A}", "2A", "A"),
    "old name under a brace": (
        "Let $A = u^2$.",
        r"2 \underbrace{(u^2 + v^2)}_{A}",
        "2u^2 + 2v^2",
        "2A",
    ),
    "bare sum binds its index": (
        "",
        r"\sum_{i=1}^n y_i^2 - 2 m y_i",
        r"\sum y_i^2 - 2m \sum y_i",
        r"\sum y_i^2 - m \sum y_i",
    ),
}


def steps(text):
    return check_document(load(Path("page.md"), text=text).document, Options()).steps


@pytest.mark.parametrize(("before", "row", "true", "false"), READINGS.values(), ids=READINGS)
def test_the_true_row_is_accepted_and_its_twin_is_not(before, row, true, false):
    def verdict(following):
        return steps(f"{before}\n$$ Q = {row} = {following} $$\n")[-1].verdict

    assert verdict(true) in ACCEPTED
    assert verdict(false) not in ACCEPTED


def test_exponentials_of_matrices_do_not_multiply_as_numbers_do():
    step = "$$ Q = e^{tA + tB} = e^{tA} e^{tB} $$"
    assert steps(step)[-1].verdict == "proved"
    assert steps(f"Let $A$ and $B$ be square matrices. {step}")[-1].verdict == "unknown"


def test_a_ruled_table_holds_no_steps():
    table = r"$$\begin{array}{c|cc} & Y = 0 & Y = 1 \\ \hline X = 0 & 0 & 1 - p \end{array}$$"
    assert not steps(table)


def test_two_units_are_not_dropped():
    assert steps(r"$$ d = 1 \text{ km} = 1000 \text{ cm} $$")[-1].verdict == "unknown"


def test_a_bitwise_and_is_not_dropped():
    assert steps(r"$$ g(i) = i \& (i+1) $$ $$ y = 2 g(7) = 14 $$")[-1].verdict == "unknown"


@pytest.mark.parametrize(
    "formula",
    [
        r"y = 1 - 2 \sigma(-2a) = 1 - 2 (1 - \sigma(2a))",
        r"v = (f \, \mathrm{d}t + f^2 \, \mathrm{d}W)^2 = f^4 \, \mathrm{d}t",
        r"\begin{array}{ccc} 2 & 1 & 8 - 2 = 6 \end{array}",
    ],
)
def test_what_only_looks_like_a_product_raises_no_alarm(formula):
    verdicts = {step.verdict for step in steps(f"$$ {formula} $$")}
    assert verdicts
    assert "refuted" not in verdicts


@pytest.mark.parametrize(
    ("before", "is_euclidean"),
    [
        (r"Let $\|v\| = \sum_j |v_j|$.", False),
        (r"Write $\|\cdot\|$ for the $\ell_\infty$ norm.", False),
        (r"Write $\|\cdot\|$ for the $\ell_2$ norm.", True),
    ],
)
def test_a_bare_norm_is_the_one_that_the_document_names(before, is_euclidean):
    step = steps(rf"{before} $$ Q = \|\mathbf u\|^2 = \mathbf u^T \mathbf u $$")[-1]
    assert (step.verdict in ACCEPTED) == is_euclidean


def test_an_integral_against_a_brownian_motion_is_no_ordinary_one():
    assert steps(r"$$ Q = \int_0^T u \, du = T^2/2 $$")[-1].verdict == "proved"
    assert steps(r"$$ Q = \int_0^T W \, dW = T^2/2 $$")[-1].verdict == "unknown"
