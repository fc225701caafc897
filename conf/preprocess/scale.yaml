name: scale
