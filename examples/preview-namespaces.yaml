# Deletes a pull request's namespace some days after the last deploy to it. The pipeline marks each one:
#   kubectl label namespace pr-1234 kubesweep/ttl=3d
# kubesweep looks at every kind in a preview before it goes, so give `kubesweep rbac` a --context or --cluster.
expiry:
  resources: [namespaces]
  # A mark on any other namespace does nothing. The other collectors still sweep the whole cluster.
  namespaces: ["pr-*", "preview-*"]
  grace: 1h
  # A preview that holds a claim or a snapshot is blocked. Set this to true if their data can be thrown away.
  deleteVolumes: false
