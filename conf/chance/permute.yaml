name: permute
draws: 100
