name: shift
draws: 100
