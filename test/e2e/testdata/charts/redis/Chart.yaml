apiVersion: v2
name: redis
version: 0.0.0
description: Takes the same values for its Secret and its pods as the chart of this name by Bitnami.
