"""The works that the methods cite."""

import re
from typing import NamedTuple

WORKS = """
Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and
  powerful approach to multiple testing. Journal of the Royal Statistical Society, Series B 57:
  289--300
Breiman, L. (2001). Random forests. Machine Learning 45: 5--32
Cawley, G. C. and Talbot, N. L. C. (2010). On over-fitting in model selection and subsequent
  selection bias in performance evaluation. Journal of Machine Learning Research 11: 2079--2107
Cortes, C. and Vapnik, V. (1995). Support-vector networks. Machine Learning 20: 273--297
Friedman, J. H. (2001). Greedy function approximation: a gradient boosting machine. The Annals of
  Statistics 29: 1189--1232
Hanley, J. A. and McNeil, B. J. (1982). The meaning and use of the area under a receiver operating
  characteristic (ROC) curve. Radiology 143: 29--36
Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scandinavian Journal of
  Statistics 6: 65--70
Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning 52:
  239--281
Ojala, M. and Garriga, G. C. (2010). Permutation tests for studying classifier performance. Journal
  of Machine Learning Research 11: 1833--1863
Pedregosa, F. and Varoquaux, G. and Gramfort, A. and others (2011). Scikit-learn: machine learning
  in Python. Journal of Machine Learning Research 12: 2825--2830
Rakotomamonjy, A. and Bach, F. R. and Canu, S. and Grandvalet, Y. (2008). SimpleMKL. Journal of
  Machine Learning Research 9: 2491--2521
Tibshirani, R. (1996). Regression shrinkage and selection via the lasso. Journal of the Royal
  Statistical Society, Series B 58: 267--288
Williams, C. K. I. and Rasmussen, C. E. (1996). Gaussian processes for regression. Advances in
  Neural Information Processing Systems 8: 514--520
Zou, H. and Hastie, T. (2005). Regularization and variable selection via the elastic net. Journal of
  the Royal Statistical Society, Series B 67: 301--320
"""
PARTS = re.compile(r"(.+) \((\d{4})\)\. (.+)\. (.+) (\d+): (\d+--\d+)")


class Reference(NamedTuple):
    """An article. `authors` is as BibTeX wants it."""

    authors: str
    year: str
    title: str
    journal: str
    volume: str
    pages: str

    @property
    def key(self) -> str:
        """The first author and the year, as in `holm1979`."""
        return self.authors.split(",")[0].lower() + self.year

    @property
    def short(self) -> str:
        names = [author.split(",")[0] for author in self.authors.split(" and ")]
        return f"{names[0] + ' et al.' if len(names) > 2 else ' and '.join(names)}, {self.year}"

    def __str__(self) -> str:
        authors = self.authors.replace(" and others", " et al.").replace(" and ", ", ")
        place = f"{self.journal} {self.volume}: {self.pages.replace('--', '–')}"
        return f"{authors} ({self.year}). {self.title}. {place}."


_LISTED = [Reference(*parts) for parts in PARTS.findall(WORKS.replace("\n  ", " "))]
REFERENCES = {reference.key: reference for reference in _LISTED}
