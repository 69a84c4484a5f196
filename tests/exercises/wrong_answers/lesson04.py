"""Each row: an exercise, text in its solution, what a student writes, and what they are told."""

WRONG = [
    ("weight_gradient", "4.5", "0.75 * 1.2", "error signal"),
    ("weight_gradient", "4.5", "5 * 1.2", "activation function"),
    ("sensitivity", "(1 - A[layer] ** 2) * ", "", "each activation function"),
    ("sensitivity", "A[layer]", "np.tanh(A[layer])", "tanh already"),
    ("sensitivity", "np.ones((len(X), 1))", "(sigmoid(_) * sigmoid(-_))[:, None]", "the score's"),
    ("sensitivity", "delta @ net[0][0].T", "(delta @ net[0][0].T) * (1 - X**2)", "inputs have no"),
    ("softmax_gradients", "raised / raised.sum(axis=1, keepdims=True)", "sigmoid(F)", "sigmoids"),
    ("softmax_gradients", "axis=1", "axis=0", "over the classes"),
    ("softmax_gradients", " / len(Y), delta.mean", ", delta.sum", "an average"),
    ("honest_auc", "odd[even.argmax()] + even[odd.argmax()]", "odd.max() + even.max()", "itself"),
    ("honest_auc", "even[odd.argmax()]", "odd[even.argmax()]", "swap jobs"),
    ("honest_auc", "odd[even.argmax()]", "even[odd.argmax()]", "the other too"),
    ("my_step", "(A > 0)", "(1 - A**2)", "still has tanh's derivative"),
    ("my_step", " + penalty", "", "includes the penalty"),
    ("my_step", " + lam * M", "", "has a gradient too"),
]
