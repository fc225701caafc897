# A Slurm job per config. Needs a tracking server: SQLite is not safe on a shared file system.
defaults:
  - submitit_slurm

cpus_per_task: 4
mem_gb: 8
timeout_min: 240
array_parallelism: 50
