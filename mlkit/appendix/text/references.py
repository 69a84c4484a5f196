"""The works that the methods cite."""

from typing import NamedTuple

JMLR = "Journal of Machine Learning Research"
JRSS = "Journal of the Royal Statistical Society, Series B"


class Reference(NamedTuple):
    """An article. `authors` is as BibTeX wants it."""

    authors: str
    year: int
    title: str
    journal: str
    volume: int
    pages: str

    @property
    def short(self) -> str:
        names = [author.split(",")[0] for author in self.authors.split(" and ")]
        return f"{names[0] + ' et al.' if len(names) > 2 else ' and '.join(names)}, {self.year}"

    def __str__(self) -> str:
        authors = self.authors.replace(" and others", " et al.").replace(" and ", ", ")
        place = f"{self.journal} {self.volume}: {self.pages.replace('--', '–')}"
        return f"{authors} ({self.year}). {self.title}. {place}."


REFERENCES = {
    "benjamini1995": Reference(
        "Benjamini, Y. and Hochberg, Y.",
        1995,
        "Controlling the false discovery rate: a practical and powerful approach to multiple "
        "testing",
        JRSS,
        57,
        "289--300",
    ),
    "breiman2001": Reference(
        "Breiman, L.", 2001, "Random forests", "Machine Learning", 45, "5--32"
    ),
    "cawley2010": Reference(
        "Cawley, G. C. and Talbot, N. L. C.",
        2010,
        "On over-fitting in model selection and subsequent selection bias in performance "
        "evaluation",
        JMLR,
        11,
        "2079--2107",
    ),
    "cortes1995": Reference(
        "Cortes, C. and Vapnik, V.",
        1995,
        "Support-vector networks",
        "Machine Learning",
        20,
        "273--297",
    ),
    "friedman2001": Reference(
        "Friedman, J. H.",
        2001,
        "Greedy function approximation: a gradient boosting machine",
        "The Annals of Statistics",
        29,
        "1189--1232",
    ),
    "hanley1982": Reference(
        "Hanley, J. A. and McNeil, B. J.",
        1982,
        "The meaning and use of the area under a receiver operating characteristic (ROC) curve",
        "Radiology",
        143,
        "29--36",
    ),
    "holm1979": Reference(
        "Holm, S.",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
        6,
        "65--70",
    ),
    "nadeau2003": Reference(
        "Nadeau, C. and Bengio, Y.",
        2003,
        "Inference for the generalization error",
        "Machine Learning",
        52,
        "239--281",
    ),
    "ojala2010": Reference(
        "Ojala, M. and Garriga, G. C.",
        2010,
        "Permutation tests for studying classifier performance",
        JMLR,
        11,
        "1833--1863",
    ),
    "pedregosa2011": Reference(
        "Pedregosa, F. and Varoquaux, G. and Gramfort, A. and others",
        2011,
        "Scikit-learn: machine learning in Python",
        JMLR,
        12,
        "2825--2830",
    ),
    "rakotomamonjy2008": Reference(
        "Rakotomamonjy, A. and Bach, F. R. and Canu, S. and Grandvalet, Y.",
        2008,
        "SimpleMKL",
        JMLR,
        9,
        "2491--2521",
    ),
    "tibshirani1996": Reference(
        "Tibshirani, R.",
        1996,
        "Regression shrinkage and selection via the lasso",
        JRSS,
        58,
        "267--288",
    ),
    "zou2005": Reference(
        "Zou, H. and Hastie, T.",
        2005,
        "Regularization and variable selection via the elastic net",
        JRSS,
        67,
        "301--320",
    ),
}
