name: dropping
sizes: auto # or all, or a list of counts or fractions
draws: 20
