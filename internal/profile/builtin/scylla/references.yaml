samples: [{spec: {}}]
