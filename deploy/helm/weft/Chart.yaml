apiVersion: v2
name: weft
description: A Weft server and its workers
version: 0.1.0
appVersion: 0.1.0
