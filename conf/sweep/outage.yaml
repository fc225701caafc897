name: outage
sizes: auto # or all, or a list of counts or fractions
draws: 20
failed_value: null # what a failed feature reads: one value, or some by name; by default its mean
