"""Pages whose last step is proved with one ending, and is false with the other."""

import pytest

POISSON_PRIOR = r"$$\pi(\lambda \mid y) \propto \lambda^{a+y-1} e^{-(b+1)\lambda}$$"
LOSS = r"Let $$L(y, f(x)) = (y - f(x))^2.$$"

# The page, with @ for the ending, then a true ending and a false one.
CAUGHT = {
    "the number of members": (
        r"$$s = \frac{1}{|S_1|} \sum_{i \in S_1} (x_i + a)"
        r" = \frac{1}{|S_1|} \sum_{i \in S_1} x_i @ a$$",
        "+",
        "-",
    ),
    "each row has its own range": (
        r"Let \begin{align*} F(x) &= 0 \quad \text{for } x < 0 \\"
        r" F(x) &= x^2 \quad \text{for } x > 0 \end{align*} $$s = F(3) + a = @$$",
        "9 + a",
        "9 - a",
    ),
    "a range in the next sentence": (
        r"Write $f(k) = k^2$. For $k \ge 1$ we have $$s = f(k - 1) + 2 k = @$$",
        "k^2 + 1",
        "k^2 - 1",
    ),
    "a function of a function": (
        r"Let $$u = g + h.$$ $$s = g(h(x)) + g(h(x) + a - a) = @$$",
        "2 g(h(x))",
        "3 g(h(x))",
    ),
    "a definition by the transpose": (
        r"Let $$\mathbf{l}^\top = \mathbf{b}^\top A$$"
        r" $$s = \mathbf{l}^\top \mathbf{l} = @ \mathbf{b}^\top A A^\top \mathbf{b}$$",
        "",
        "-",
    ),
    "equal fractions with one denominator": (
        r"$$u = \frac{m}{n} = \frac{\sum_{i=1}^n y_i}{n}$$ $$s = \sum_{i=1}^n (y_i + a) = @$$",
        "m + n a",
        "m - n a",
    ),
    "a sum that takes its range from a definition": (
        r"Let $$Z = \sum_{k=1}^M w_k$$ and $$t = \sum_{k=1}^K v_k$$"
        r" $$s = \sum_k 2 w_k + a = @$$",
        "2 Z + a",
        "2 Z - a",
    ),
    "a sign within an unknown function": (
        r"$$s = \frac{f(a + h) - f(a)}{(a + h) - a} = \frac{f(a @ h) - f(a)}{h}$$",
        "+",
        "-",
    ),
    "sums of probabilities that cancel": (
        r"$$s = \sum_x p(x) \left(1 - \frac{q(x)}{p(x)}\right) = \sum_x p(x) @ \sum_x q(x)$$",
        "-",
        "+",
    ),
    "an updated term beside the first": (
        r"Let $$m_n = \frac{m_0 + \sum_{i=1}^n m^2}{2}, \quad u = \sum_{i=0}^n m_i$$"
        r" $$s = 2 m_n = @$$",
        "m_0 + n m^2",
        "m_0 - n m^2",
    ),
    "an upright e is no function": (
        r"$$s = \mathrm{e}^{-a}(a t)^k = @$$",
        r"a^k t^k \exp(-a)",
        r"a^k t^k \exp(a)",
    ),
    "a sequence of functions called p": (
        r"Let $$p_k(t) = t^k / k!$$ $$s = t \, p_{k-1}(t) = @$$",
        "k t^k / k!",
        "(k + 1) t^k / k!",
    ),
    "a definition at the index l": (
        r"Let $q_k = e^{a_k}$. $$s = e^{a_k} e^{a_l} = @$$",
        "q_k q_l",
        "-q_k q_l",
    ),
    "i beside π is imaginary in a definition too": (
        r"Let $$w = e^{2 \pi i t}$$ $$s = 2 w^2 = @$$",
        r"2 e^{4 \pi i t}",
        r"2 e^{-4 \pi i t}",
    ),
    "a name with a factor, in a list of definitions": (
        r"Let $$b = a + n, \qquad b m = a u + n v$$ $$s = x - m = @$$",
        r"\frac{a (x - u) + n (x - v)}{a + n}",
        r"\frac{a (x - u) + n (x + v)}{a + n}",
    ),
    "a prior that is called Beta": (
        r"Let $p(t) = \text{Beta}(a, b)$. $$s = p(t) B(a, b) = @$$",
        "t^{a-1} (1 - t)^{b-1}",
        "t^{a+1} (1 - t)^{b-1}",
    ),
    "a decomposition that is named after its formula": (
        r"Write $H = Q D Q^\top$, where $D$ holds the eigenvalues."
        r" $$M = Q D Q^\top + a I = Q (@) Q^\top$$",
        "D + a I",
        "D - a I",
    ),
    "what is estimated is fixed": (
        r"$$s = E[\hat\theta \theta] + E[\theta^2] = @$$",
        r"E[\hat\theta] E[\theta] + E[\theta]^2",
        r"E[\hat\theta] E[\theta] - E[\theta]^2",
    ),
    "an integral against a law": (
        r"$$s = \int (2 f(x) + g(x)) \, dP(x) = @$$",
        r"2 \int f(x) \, dP(x) + \int g(x) \, dP(x)",
        r"2 \int f(x) \, dP(x) - \int g(x) \, dP(x)",
    ),
    "a letter that ought to cancel": (
        r"$$\log \sum_{j=1}^K e^{a_j} = \log \sum_{j=1}^K e^{a_j - c} @ c$$",
        "+",
        "-",
    ),
    "independence has no bearing on algebra": (
        r"By independence, $$s = \frac{u^k (t - u)^{n-k}}{t^n} = (u/t)^k (1 - u/t)^{@}$$",
        "n - k",
        "n",
    ),
    "recurrence": (
        r"Let $$y_t = c + r y_{t-1}.$$ Then $$s = y_t - c = @$$",
        r"r c + r^2 y_{t-2}",
        r"r c - r^2 y_{t-2}",
    ),
    "recurrence that looks ahead": (
        r"Let $$x_{t+1} = a x_t + b.$$ Then $$s = x_{t+2} - b = @$$",
        r"a^2 x_t + a b",
        r"a^2 x_t + 2 a b",
    ),
    "other arguments are held fixed": (
        r"Let $d = 2m$ and $$R(m, d) = m^2 d.$$ $$\frac{\partial R(m, d)}{\partial m} = @$$",
        "2 m d",
        "3 m d",
    ),
    "a total is no part": (
        r"Let $n = \sum_{i=1}^k n_i$. $$s = \sum_{i=1}^k n_i (a + b) = @$$",
        "n a + n b",
        "n a - n b",
    ),
    "a label has the range of its sum": (
        r"$$s = \sum_{k=1}^K \delta_{zk} (a + b) = @$$",
        "a + b",
        "a - b",
    ),
    "a scaled logarithm has a constant": (
        r"$$-2 \log q(\mu) = (\mu - a)^2 + C = @$$",
        r"\mu^2 - 2 a \mu + C",
        r"\mu^2 + 2 a \mu + C",
    ),
    "a likelihood that is written f": (
        r"The likelihood is $$f(y \mid m) = \frac{m^y e^{-m}}{y!} \propto @$$",
        "m^y e^{-m}",
        "m^y e^{m}",
    ),
    "a law after a kernel that is written π": (
        POISSON_PRIOR + r" so that $\lambda \mid y \sim \mathrm{Gamma}(@)$.",
        "a + y, b + 1",
        "a + y - 1, b + 1",
    ),
    "a prediction as an argument": (
        LOSS + r" $$s = L(u, g) - u^2 = @$$",
        "g^2 - 2 u g",
        "g^2 + 2 u g",
    ),
    "matrices of numbers": (
        r"$$\begin{pmatrix} 1 & 2 \\ 0 & 3 \end{pmatrix} \begin{pmatrix} 4\\5 \end{pmatrix} = @$$",
        r"\begin{pmatrix} 14 \\ 15 \end{pmatrix}",
        r"\begin{pmatrix} 13 \\ 15 \end{pmatrix}",
    ),
    "an inline solution": (
        r"Solving $3x - 6 = 0$ gives $x = @$.",
        "2",
        "3",
    ),
    "a rearranged equation": (
        r"We have $$a b + a c = a d, \qquad b^2 = 7.$$ The first says $$b = @$$",
        "d - c",
        "d + c",
    ),
    "an inline inequality": (
        r"Note that $x^2 + y^2 @ 2 x y$.",
        r"\ge",
        r"\le",
    ),
    "one of several derivatives": (
        r"Let $$R(m, s) = \tfrac12 (m^2 + e^s - s).$$"
        r" $$\frac{\partial R}{\partial m} = m, \qquad \frac{\partial R}{\partial s} = @$$",
        r"\tfrac12 (e^s - 1)",
        "e^s - 1",
    ),
    "a factor that two means hide": (
        r"$$s = \sum_{i=1}^n (x_i - \bar x)(y_i - \bar y) = \sum_{i=1}^n x_i y_i - @$$",
        r"n \bar x \bar y",
        r"\bar x \bar y",
    ),
    "a difference that is turned round": (
        r"$$s = \frac{a c - b c}{c} \, e^{u} = @$$",
        r"(a - b) e^{u}",
        r"(b - a) e^{u}",
    ),
    "a name under a brace": (
        r"$$s = 2 (1 + \underbrace{a b}_{=: u}) = @$$",
        "2 + 2 u",
        "2 - 2 u",
    ),
    "the size of a sample is no variable": (
        r"$$p(y_1, \dots, y_n \mid m) = e^{n m - \sum_{i=1}^n y_i} \propto @$$",
        r"e^{-\sum_{i=1}^n y_i}",
        r"e^{\sum_{i=1}^n y_i}",
    ),
    "a first term for the running one": (
        r"$$s = \prod_{i=1}^n e^{u y_i} = @$$",
        r"e^{u \sum_{i=1}^n y_i}",
        r"e^{u \sum_{i=1}^n y_1}",
    ),
    "transposes that have changed places": (
        r"Let $A$ and $S$ be $n \times n$ matrices. $$C = (A S)(2 A^\top) = @$$",
        r"2 A S A^\top",
        r"2 A^\top S A",
    ),
    "a mean over one name": (
        r"$$s = E_m[(x - m)^2] = x^2 - 2 x E_m[m] + @$$",
        "E_m[m^2]",
        "E_m[m]^2",
    ),
    "a posterior that lacks a term": (
        r"Let $y \mid t \sim \mathrm{Bin}(n, t)$ and $t \sim \mathrm{Beta}(a, b)$."
        r" Then $$t \mid y \sim \mathrm{Beta}(@)$$",
        "a + y, b + n - y",
        "a + y, b + n",
    ),
    "a posterior in a sentence about the likelihood": (
        r"Prior times likelihood is $$p(\tau \mid x) \propto \tau^2 e^{-\tau x} / 2 \propto @$$",
        r"\tau^2 e^{-\tau x}",
        r"\tau e^{-\tau x}",
    ),
    "a square on the wrong side of a bracket": (
        r"For an AR(1) process with $|r| < 1$, $$s = \sum_{j=0}^\infty r^{2j} = \frac{1}{@}$$",
        "1 - r^2",
        "(1 - r)^2",
    ),
    "a series that starts too late": (
        r"Using the series, $$s = 2 e^{u v} = 2 \sum_{k=@}^\infty \frac{u^k v^k}{k!}$$",
        "0",
        "1",
    ),
    "a lost exponent": (
        r"$$s = \prod_{i=1}^n p \, e^{-x_i} = @ e^{-\sum_{i=1}^n x_i}$$",
        "p^n",
        "p",
    ),
    "a name with its own description": (
        r"Let $x$ be a random vector with covariance matrix $\Sigma$ and $A$ any fixed square"
        r" matrix. $$\mathrm{Cov}(Ax) = @$$",
        r"A \Sigma A^\top",
        r"A^\top \Sigma A",
    ),
    "a derivative before a sum": (
        r"$$\frac{d}{dt} y \log t + (n - y) \log(1 - t) = \frac{y}{t} @ \frac{n - y}{1 - t}$$",
        "-",
        "+",
    ),
    "a derivative before a minus sign": (
        r"$$\frac{d}{dx} -x^3/3 = @x^2$$",
        "-",
        "",
    ),
    "a d that is also a size": (
        r"Let $d = 3$. $$\frac{d}{dt} (z - t)^2 = 2 (t - z)$$ Setting this to zero gives $$t"
        " = @$$",
        "z",
        "-z",
    ),
    "a density at a shifted value": (
        r"$$p(x) = \frac{c^x}{x!}$$ $$s = \frac{p(x + 1)}{p(x)} = \frac{c}{x @ 1}$$",
        "+",
        "-",
    ),
    "a decimal in brackets": (
        r"Solve $$\frac{1}{4n(0.05)^2} = 0.05$$ to get $$n = @$$",
        "2000",
        "200",
    ),
    "a mean under the law that the row writes": (
        r"$$s = \int q(z \mid x) (f(z) + g(z)) dz = E_{z \sim q}[f(z)] @ E_{z \sim q}[g(z)]$$",
        "+",
        "-",
    ),
    "entries as in a program": (
        "Let $A$ be a symmetric matrix. $$s = A[1, 2] + A[2, 1] = @ A[1, 2]$$",
        "2",
        "3",
    ),
    "row vectors": (
        r"Let $x$ and $y$ be row vectors. $$s = x y^\top = @y x^\top$$",
        "",
        "-",
    ),
    "an integral that is found": (
        r"So we need $$\int_0^1 x^2 \, dx = @\frac{1}{3}$$",
        "",
        "-",
    ),
    "a rule of moments in a list": (
        r"Let $X$ have mean $m$ and variance $v$. $$E[a X + b] = a m + b, \quad"
        r" \mathrm{Var}(a X + b) = @ v$$",
        "a^2",
        "a",
    ),
    "a rule that is called a property": (
        r"Let $A$, $B$ and $C$ be any $n \times n$ matrices. By the cyclic property,"
        r" $$\mathrm{tr}(ABC) = \mathrm{tr}(@)$$",
        "BCA",
        "BAC",
    ),
    "the inverse of a small matrix": (
        r"$$\begin{pmatrix} a & b \\ c & d \end{pmatrix}^{-1} = \frac{1}{ad - bc}"
        r" \begin{pmatrix} d & @b \\ -c & a \end{pmatrix}$$",
        "-",
        "",
    ),
    "a matrix that moves": (
        r"Let $A$ be an invertible matrix. $$s = \frac{d}{dt} A^{-1} = @A^{-1} \frac{dA}{dt}"
        " A^{-1}$$",
        "-",
        "",
    ),
    "the Gaussian integral": (
        r"Let $A$ be a positive definite $M \times M$ matrix. $$s = \int \exp(-\tfrac12"
        r" (\mathbf{w} - \mathbf{m})^T A (\mathbf{w} - \mathbf{m})) d\mathbf{w} ="
        r" (2\pi)^{M/2} |A|^{@1/2}$$",
        "-",
        "",
    ),
    "the marginal of a linear Gaussian model": (
        r"$$s = \int N(\mathbf{y} \mid A \mathbf{x}, L) N(\mathbf{x} \mid \mathbf{m}, S)"
        r" d\mathbf{x} = N(\mathbf{y} \mid A \mathbf{m}, L @ A S A^T)$$",
        "+",
        "-",
    ),
    "an integral whose body shows its range": (
        r"$$s = \int t^{a - 1} (1 - t)^{b - 1} dt = \frac{\Gamma(a) \Gamma(b)}{\Gamma(a @ b)}$$",
        "+",
        "-",
    ),
    "a logarithm that runs into its density": (
        r"$$s = logP(X \mid t) @ logP(t) = logP(X, t)$$",
        "+",
        "-",
    ),
    "an exponent in brackets": (
        "$$s = e^{(-b t)} e^{(a + t)} = e^{a + (1 @ b) t}$$",
        "-",
        "+",
    ),
    "the slope of a mean in an estimate": (
        r"$$s = \frac{d}{d\hat\theta} E[(\theta - \hat\theta)^2 \mid y] = 2 \hat\theta @ 2"
        r" E[\theta \mid y]$$",
        "-",
        "+",
    ),
    "a sample in braces": (
        r"$$\ln p(\{x_n\}_{n=1}^N, t) = \ln p(\{x_n\}_{n=1}^N \mid t) @ \ln p(t)$$",
        "+",
        "-",
    ),
    "the chance of a move": (
        r"$$s = \frac{q(x \to y)}{q(y \to x)} q(y \to x) = @q(x \to y)$$",
        "",
        "-",
    ),
    "a map of a sum": (
        r"Let $f: \mathbb{R} \to \mathbb{R}$ and $$g(z) = f(z a + (1 - z) b)$$ $$s = g(1) + c"
        " = f(a) @ c$$",
        "+",
        "-",
    ),
    "a reason in brackets, in Chinese": (
        "$$s = a (b + c) = (a b @ a c)（用到了条件1）$$",
        "+",
        "-",
    ),
    "a subscript that repeats the variable": (
        r"$$s = \int_{-\infty}^c p(y) dy + a = P_y(y \le c) @ a$$",
        "+",
        "-",
    ),
    "an intercept beside its vector": (
        r"Let $\beta$ and $z$ be vectors. $$s = (\beta_0 + \beta^T z)^2 = \beta_0^2 @ 2"
        r" \beta_0 \beta^T z + (\beta^T z)^2$$",
        "+",
        "-",
    ),
    "data that depend on a parameter": (
        r"The data $D$ depend on $t$. $$p(t \mid D) \propto p(D \mid t) p(t) t^2 \propto p(t"
        r" \mid D) t^@$$",
        "2",
        "3",
    ),
    "a sigmoid of a difference": (
        r"$$s = \ln \prod_{i=1}^n \sigma(a_i - b_i) = @\sum_{i=1}^n \ln \sigma(a_i - b_i)$$",
        "",
        "-",
    ),
    "two variables with one description": (
        "Let $X$ and $Y$ be bivariate normal, each with mean zero and variance one. $$s ="
        " E[X^2 + Y] + a = 1 @ a$$",
        "+",
        "-",
    ),
    "a sum in the form of a matrix": (
        r"$$s = \sum_{i=1}^n (y_i - \mathbf{x}_i^T \mathbf{w})^2 = (\mathbf{y} @ \mathbf{X}"
        r" \mathbf{w})^T (\mathbf{y} - \mathbf{X} \mathbf{w})$$",
        "-",
        "+",
    ),
    "a product that comes once more": (
        r"$$s = \frac{2 a^2}{g} + \frac{a^2}{g} + \frac{3 a}{g^2} = \frac{3 a@}{g} + \frac{3"
        " a}{g^2}$$",
        "^2",
        "",
    ),
    "under a hypothesis": (
        r"Under $H_0: \mu = 0$ we have $$T = (\mu + 2a)^2 = @$$",
        "4a^2",
        "2a^2",
    ),
    "the logarithm of a density": (
        r"$$f = \log \frac{1}{s} \exp(-x^2) = -\log s @ x^2$$",
        "-",
        "+",
    ),
    "outcomes with and without treatment": (
        "$$Y_i = D_i Y_i^1 + (1 - D_i) Y_i^0 = Y_i^0 + D_i (Y_i^1 @ Y_i^0)$$",
        "-",
        "+",
    ),
    "the powers 0 and 1 in a pattern": (
        "$$s = X^0 + X^1 + X^2 = 1 + X (1 @ X)$$",
        "+",
        "-",
    ),
    "a difference of two conditional means": (
        r"$$d = E[a + b X + u \mid X = 1] - E[a + b X + u \mid X = 0] = @ + E[u \mid X=1] -"
        r" E[u \mid X=0]$$",
        "b",
        "2b",
    ),
    "a mean given a value that is not whole": (
        r"Let $0 < x < 1$. $$v = E[X Y + Z \mid X = x] = @ E[Y \mid X = x] + E[Z \mid X = x]$$",
        "x",
        "2x",
    ),
    "a coefficient times 1 and times 0": (
        "$$d = (a + b_1(1)) - (a + b_1(0)) = @$$",
        "b_1",
        "2b_1",
    ),
    "a projection that lost its inverse": (
        "$$e = y - X (X^T X)^{-1} X^T y = (I - X (X^T X)@ X^T) y$$",
        "^{-1}",
        "",
    ),
    "a constant with a late letter": (
        r"Let $v$ be a constant. $$s = \operatorname{Var}(2 X + v) = @ \operatorname{Var}(X)$$",
        "4",
        "2",
    ),
}

# A page whose last step is false, though a careless reading would prove it.
NOT_ACCEPTED = {
    "the members of another set": r"$$s = \frac{1}{|T|} \sum_{i \in S} a = a$$",
    "the range of another row": (
        r"Let \begin{align*} F(x) &= 0 \quad \text{for } x < 0 \\"
        r" F(x) &= x^2 \quad \text{for } x > 0 \end{align*} $$s = F(-3) + a = 9 + a$$"
    ),
    "one range for all the rows": (
        r"Let \begin{align*} F(x) &= x^2 \\ G(x) &= x^3 \quad \text{for } x > 0 \end{align*}"
        r" $$s = F(-3) + a = 9 + a$$"
    ),
    "a range that is written stays": (
        r"Let $$Z = \sum_{k=1}^M w_k$$ $$s = \sum_{k=1}^K 2 w_k + a = 2 Z + a$$"
    ),
    "fractions with two denominators": (
        r"$$u = \frac{m}{k} = \frac{\sum_{i=1}^n y_i}{n}$$ $$s = 2 \sum_{i=1}^n y_i = 2 m$$"
    ),
    "a mean of data is random": r"$$E[\bar x^2] = \bar x E[\bar x]$$",
    "the subscript of E may be a parameter": r"$$s = \theta (T - E_\theta[T]) = 0$$",
    "a parameter with a law is random": (
        r"Let $\theta \sim N(0, 1)$. $$s = E[\hat\theta \theta] = E[\hat\theta] E[\theta]$$"
    ),
    "a transition matrix is not symmetric": (
        r"Let $P$ be a transition matrix. $$s = 2 P(x, y) = P(y, x) + P(x, y)$$"
    ),
    "an entry of a power": r"Let $P$ be a transition matrix. $$s = P^2(x, y) = P(x, y) P(x, y)$$",
    "a normaliser moves with the scores": (
        r"Let $p_i = e^{z_i}/Z$, where $Z$ is the normalising constant."
        r" $$\frac{\partial}{\partial z_i} \log p_i = 1$$"
    ),
    "a factor that no list defines": r"Let $$b m = a u$$ $$s = 2 (a + n) m = 2 a u$$",
    "a density with a size is still checked": (
        r"Let $\mathbf{w}$ have $W$ entries. $$s = N(\mathbf{w} \mid \mathbf{0}, I)"
        r" = (2 \pi)^{-W} \exp(-\frac12 \mathbf{w}^\top \mathbf{w})$$"
    ),
    "an estimate beside its mean": r"$$Q = E[\hat y] - \hat y = 0$$",
    "a fitted function beside its mean": r"$$Q = E[\hat f(x)] - \hat f(x) = 0$$",
    "a recurrence is not constant": r"Let $$y_t = c + r y_{t-1}.$$ $$s = 2 y_t = 2 y_{t-1}$$",
    "an argument that is also used bare": (
        r"Let $$L(y, f(x)) = y - x f(x).$$ $$s = 2 L(u, g) = 2 u - 2 x g$$"
    ),
    "bounds on an index say nothing of its range": (
        r"It vanishes for $k < m$ and $k > n$. $$s = \sum_{k=m}^n x_k = \sum_{k=m}^n 2 x_k$$"
    ),
    "a root that squaring brings in": (
        r"We solve $$\sqrt{x + 2} = x$$ $$\Rightarrow x + 2 = x^2$$"
        r" so $$x = 2 \quad\text{or}\quad x = -1$$"
    ),
    "a distance moves with its point": (
        r"Here $r$ is the distance of the point $(x, y)$ from the origin."
        r" $$\frac{\partial}{\partial x} \frac{x}{r} = \frac{1}{r}$$"
    ),
    "a mean moves with its sample": (
        r"Take the mean $m$ of the inputs $x_1, \dots, x_n$."
        r" $$\frac{\partial}{\partial x_1} (x_1 - m) = 1$$"
    ),
    "a weight that is made from the data": (
        r"The weight $w$ is computed from the data $X$. $$E[w X] = w E[X]$$"
    ),
    "a statistic is random": r"Let $s$ be the sample variance. $$E[s X] = s E[X]$$",
    "a variance that differs from term to term": (
        r"Let $\mathrm{Var}(u_i) = \sigma_i^2$."
        r" $$\sum_{i=1}^n w_i \sigma_i^2 = \sigma_i^2 \sum_{i=1}^n w_i$$"
    ),
    "a mask is random": r"The mask $m$ is 1 with probability $p$. $$E[m X] = m E[X]$$",
    "a chance that changes with the step": (
        r"The chance $p$ of staying changes with the step $t$. $$s = \prod_{t=1}^n p = p^n$$"
    ),
    "a supposition that is left behind": (
        r"We centred them, so $\sum_{i=1}^n x_i = 0$. Raw data give instead"
        r" $$s = \sum_{i=1}^n (x_i + a) = n a$$"
    ),
    "a value at the maximum": (
        r"At the maximum, $p = k/n$. For a general value the score is $$s = k - n p = 0$$"
    ),
    "a class is no datum, though a likelihood is named": (
        r"From the likelihood, $$p(k \mid x) \propto 2 e^{-k x} / k \propto e^{-k x}$$"
    ),
    "a known name under a brace is asserted": (
        r"$$t = u + 1$$ $$s = 2 (1 + \underbrace{a b}_{= u}) = 2 + 2 u$$"
    ),
    "a step at the size of a sample is no recurrence": (
        r"$$t = \sum_{i=1}^n z_i$$ Let $$x_{n+1} = 2 x_n.$$ $$s = 3 x_t = 6 x_{t-1}$$"
    ),
    "a partial derivative is no total one": (
        r"Let $d = 2m$ and $$R(m, d) = m^2 d.$$ $$\frac{\partial R(m, d)}{\partial m} = 6 m^2$$"
    ),
    "a value after the if of a display": (r"$$f = 0 \text{ if } a = b$$ $$s = a + c = b + c$$"),
    "a value after for, in another row": (
        r"\begin{align} f &= 0 \quad \text{for } n = 1 \\ s &= n + c = 1 + c \end{align}"
    ),
    "a sign after the if of a display": (r"$$f = 0 \text{ if } x < 0$$ $$s = |x| = -x$$"),
    "a matrix that is a function": (
        r"Let $A(t)$ be an invertible matrix. $$\frac{d}{dt} A^{-1} = -A^{-2} \frac{dA}{dt}$$"
    ),
    "a derivative is no ratio of products": (r"Let $d = 3$. $$s = \frac{dy}{dx} = \frac{y}{x}$$"),
    "a mean under another value": (r"Let $z \sim N(\mu, 1)$. $$s = E_{\mu_0}[z] = \mu$$"),
    "a shifted mass function": (r"$$s = \sum_{x=0}^\infty p(x + 1) = \sum_{x=0}^\infty p(x)$$"),
    "a Gaussian integral of any matrix": (
        r"Let $A$ be an $M \times M$ matrix. $$s = \int \exp(-\tfrac12 \mathbf{w}^T A"
        r" \mathbf{w}) d\mathbf{w} = (2\pi)^{M/2} |A|^{-1/2}$$"
    ),
    "a Gaussian integral over a region": (
        r"Let $A$ be a positive definite $M \times M$ matrix. $$s = \int_R \exp(-\tfrac12"
        r" \mathbf{w}^T A \mathbf{w}) d\mathbf{w} = (2\pi)^{M/2} |A|^{-1/2}$$"
    ),
    "a Gaussian integral with a scaled variable": (
        r"Let $A$ be a positive definite $M \times M$ matrix. $$s = \int \exp(-\tfrac12"
        r" (2\mathbf{w} - \mathbf{m})^T A (2\mathbf{w} - \mathbf{m})) d\mathbf{w} ="
        r" (2\pi)^{M/2} |A|^{-1/2}$$"
    ),
    "a marginal whose mean is not linear": (
        r"$$s = \int N(y \mid x \cdot x, v) N(x \mid m, u) dx = N(y \mid m^2, v + m^2 u)$$"
    ),
    "a marginal whose noise moves": (
        r"$$s = \int N(y \mid x, x^2) N(x \mid m, u) dx = N(y \mid m, x^2 + u)$$"
    ),
    "an integral whose body shows another range": (
        r"$$s = \int t^{a - 1} e^{-t} (1 - t)^b dt = \Gamma(a)$$"
    ),
    "samples of two sizes": (r"$$s = p(\{x_n\}_{n=1}^N) = p(\{x_n\}_{n=1}^M)$$"),
    "a move and its reverse": (r"$$s = q(x \to y) = q(y \to x)$$"),
    "a map is no factor": (r"Let $f: \mathbb{R} \to \mathbb{R}$. $$s = f(a + b) = f(a) + f(b)$$"),
    "two matrices before a comma": (
        r"For any $n \times n$ matrices $A$ and $B$, the exponential has $$e^{A + B} = e^A e^B$$"
    ),
    "a step from a numbered point": (
        r"Let $z_0, \dots, z_n$ and $\sum_i z_i$ be given. $$s = \frac{d^2}{dz^2} \log f(z_0)"
        r" (z - z_0)^2 = \frac{d^2}{dz^2} \log f(z_0) (z + z_0)^2$$"
    ),
    "a null hypothesis": (
        r"We test $H_0: \mu = 0$ against $H_1: \mu \ne 0$. We have $$\mu\sqrt n + a = a$$"
    ),
    "a hypothesis in a display": (
        r"$$H_0\colon \mu = 0 \quad H_1\colon \mu = 1$$ We have $$\mu b + a = a + b$$"
    ),
    "a hypothesis in words": (
        r"The null hypothesis is that $\mu = 0$. In general, $$\mu b + a = a$$"
    ),
    "the outcome under treatment": ("The effect is $Y_i^1 - Y_i^0$. $$m = E[Y_i^1] = E[Y_i]$$"),
    "a limit in probability": (r"$$b = \text{plim}\, (u v) = u\, \text{plim}\, v$$"),
    "cases in the condition of a case": (
        r"$$M = \begin{cases} a & D = 1 \wedge R = 1 \\ b & D = 1 \wedge R = 0 \end{cases}$$"
        r" $$s = \begin{cases} u & D = 1 \wedge M = 1 \\ v & D = 1 \wedge M = 0 \end{cases} ="
        " u$$"
    ),
    "a given value that need not be whole": (
        r"$$v = Var(\sin(\pi X) Y + Z \mid X = x) = Var(Z \mid X = x)$$"
    ),
    "a potential outcome": ("$$m = E[Y(1) + Z] = E[Y] + E[Z]$$"),
    "a potential outcome that was defined": (
        "Let $Y = D Y(1) + (1 - D) Y(0)$. $$m = E[Y(1) + Z] = E[Y] + E[Z]$$"
    ),
    "a potential outcome of a unit": (
        "Let $y_i = y_i(d_i)$, with outcomes $y_i(1) - y_i(0)$. $$m = y_i(1) + z - y_i(0) ="
        " y_i + z$$"
    ),
    "a true value": (r"Let $\theta^0$ be the true parameter. $$d = a \theta^0 + b = a + b$$"),
    "a function at 1": ("$$d = f(1) + c = f + c$$"),
    "order statistics": (r"$$d = \sum_i x_{(i)} w_i = \sum_i x_i w_i$$"),
    "an order in probability": ("$$d = o_p(1) - o_p(1) + c = c$$"),
    "a mean given the past": ("$$d = E_t[X] + c = E[X] + c$$"),
    "a mean whose condition is a subscript": ("$$d = E_{Y|X}[Y] + c = E[Y] + c$$"),
    "a mean given a later past": ("$$d = E_{t+1}[X] + c = E[X] + c$$"),
    "an I that is no longer the identity": (
        r"Let $\mathbf I$ be the identity. Now let $\mathbf I$ be the information matrix. $$d"
        r" = \mathbf I^{-1} \mathbf s + \mathbf s = 2 \mathbf s$$"
    ),
    "an error term with a small letter": (
        r"The regressor $x$ is correlated with the error $u$. $$c = \operatorname{Cov}(x,"
        r" \beta x + u) = \beta \operatorname{Var}(x)$$"
    ),
    "a shock with a small letter": (
        r"Prices move with the shock $v$. $$s = \operatorname{Var}(2 X + v) = 4"
        r" \operatorname{Var}(X)$$"
    ),
    "generators that do not commute": (
        "Take noncommuting $A$ and $B$. $$P = e^{A} e^{B} = e^{A+B}$$"
    ),
    "exponentials of matrices": (
        "Let $A$ and $B$ be square matrices. $$P = e^{t A} e^{t B} = e^{t (A+B)}$$"
    ),
    "a hypothesis that an earlier sentence supposed": (
        r"Under $H_0: \mu = 0$ we have $$T = \mu + a$$ The power is $$d = \mu b + c = c$$"
    ),
}


@pytest.mark.parametrize("name", CAUGHT)
def test_the_true_ending_is_proved_and_the_false_one_refuted(last, name):
    page, true, false = CAUGHT[name]
    assert last(page.replace("@", true)).verdict == "proved"
    assert last(page.replace("@", false)).verdict == "refuted"


@pytest.mark.parametrize("name", NOT_ACCEPTED)
def test_a_careless_reading_is_not_made(last, name):
    assert last(NOT_ACCEPTED[name]).verdict not in ("proved", "tested")


def test_the_size_that_the_prose_named_last_is_that_of_a_density(last):
    page = (
        r"There are $N$ cases, and $\mathbf{w}$ has $W$ entries."
        r" $$s = N(\mathbf{w} \mid \mathbf{0}, I)"
        r" = (2 \pi)^{-@/2} e^{-\mathbf{w}^\top \mathbf{w}/2}$$"
    )
    assert last(page.replace("@", "W")).verdict == "proved"
    assert last(page.replace("@", "N")).verdict == "unknown"


def test_a_later_constant_does_not_license_an_earlier_row(read):
    page = r"$$M(m) = (m - a)^2 = m^2 - 2 a m = (m - 2 a) m + \text{const.}$$"
    assert [step.verdict for step in read(page).steps] == ["given", "unknown", "proved"]


def test_a_recurring_decimal_that_was_cut_off_raises_no_alarm(last):
    assert last(r"$$s = 300 \times 3.66 = 1100$$").verdict == "unknown"
    assert last(r"$$s = 300 \times 3.62 = 1100$$").verdict == "refuted"


def test_symmetry_is_not_conjectured_where_it_is_denied(last):
    page = r"Let $A$ be a {} matrix of full rank and $x$ a vector. $$\nabla_x (x^T A x) = 2 A x$$"
    assert last(page.format("non-symmetric")).verdict == "refuted"
    assert last(page.format("covariance")).verdict != "refuted"


def test_no_wording_excuses_a_row_that_the_next_one_takes_back(read):
    page = r"Up to a constant, $$s = n (a - b) + n b = a{}$$"
    assert read(page.format("")).steps[1].verdict == "unknown"
    assert read(page.format(" = a n")).steps[1].verdict == "refuted"


def test_a_false_alarm_is_no_denial(last):
    assert (
        last(r"The chance of a false alarm is $1 - 0.95^{20} \approx 0.36$.").verdict == "refuted"
    )


def test_a_kernel_speaks_only_of_its_own_condition(read):
    page = POISSON_PRIOR + r" and $\lambda \mid z \sim \mathrm{Gamma}(a + y, b + 1)$."
    assert not any(step.verdict == "proved" for step in read(page).steps)


def test_a_bound_on_an_index_is_no_hypothesis_of_its_sum(last):
    step = last(r"It vanishes for $k > n$. $$s = \sum_{k=1}^n 2 x_k = 2 \sum_{k=1}^n x_k$$")
    assert step.verdict == "proved"
    assert not any("k" in assumption for assumption in step.assumptions)
