# An entry with no access policy: the group has only the rights that `kubesweep rbac` prints.
resource "aws_eks_access_entry" "this" {
  cluster_name      = var.cluster_name
  principal_arn     = var.principal_arn
  kubernetes_groups = [var.group]
}
