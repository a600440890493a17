# Deletes a pull request's namespace some days after the last deploy to it. The pipeline marks each one:
#   kubectl label namespace pr-1234 kubesweep/ttl=3d
# Only previews are in scope, so a mark on any other namespace does nothing. That narrows the other collectors too.
namespaces:
  include: ["pr-*", "preview-*"]
expiry:
  resources: [namespaces]
  grace: 1h
# A preview that holds a claim is blocked. Set this to true if their data can be thrown away.
deleteVolumes: false
