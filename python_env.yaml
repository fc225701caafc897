# Without a `python` key MLflow takes the version that it runs on itself. The project is not
# installed but run from its folder, so a cached environment never holds old code.
build_dependencies:
  - pip
dependencies:
  - charset-normalizer>=3.4
  - filelock>=3.16
  - h5py>=3.12
  - hydra-core>=1.3.2,<1.4
  - hydra-joblib-launcher>=1.2
  - joblib>=1.5
  - mat-io>=1.0.2
  - matplotlib>=3.10
  - mlflow>=3.19,<4
  - numpy>=2.0
  - pandas>=3.0
  - psutil>=6
  - pyarrow>=18
  - pydantic>=2.9
  - python-calamine>=0.12
  - regex>=2024.4.16
  - rich>=14
  - scikit-learn>=1.9
  - scipy>=1.14
  - skops>=0.13
  - threadpoolctl>=3.5
