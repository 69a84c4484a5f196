# binder/environment.yml is a copy of this file; a test keeps them the same.
name: mlkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - charset-normalizer>=3.4
  - h5py>=3.11
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.4
  - lazy-loader>=0.4
  - matplotlib-base>=3.11,<3.12
  - nbclient>=0.10
  - nbformat>=5.10
  - nbgitpuller
  - nbval>=0.11
  - numpy>=2.0
  - packaging>=24
  - pillow>=11
  - pip
  - pooch>=1.8
  - pydantic>=2.9
  - pypdf>=5
  - pytest-xdist>=3.8
  - scikit-learn>=1.9,<1.10
  - scipy>=1.16
  - seaborn-base>=0.13.2
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - pip:  # conda-forge can be behind on these
      - biom-format>=2.1.18
      - pandas>=3.1,<3.2
