# Without a `python` key MLflow takes the version that it runs on itself. The project is not
# installed but run from its folder, so a cached environment never holds old code.
build_dependencies:
  - pip
dependencies:
  - alembic>=1.11
  - charset-normalizer>=3.0
  - filelock>=3.0
  - h5py>=3.13
  - hydra-core>=1.3.2,<1.4
  - hydra-joblib-launcher>=1.2
  - jinja2>=3.1.2
  - joblib>=1.5
  - mat-io>=1.0.2
  - matplotlib>=3.10
  - mlflow>=3.10,<4
  - numpy>=2.2.2
  - omegaconf>=2.3
  - pandas>=2.2.2
  - pillow>=10.1
  - psutil>=6
  - pyarrow>=16
  - pydantic>=2.10
  - python-calamine>=0.12
  - pyyaml>=6.0.1
  - regex>=2022.10.31
  - rich>=13
  - scikit-learn>=1.9
  - scipy>=1.15
  - skops>=0.11
  - sqlalchemy>=2.0
  - threadpoolctl>=3.1
