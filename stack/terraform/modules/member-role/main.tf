# Lets kubesweep find the EKS clusters of this account, and invoke their relays. Rights inside a cluster come from its access entry.
data "aws_partition" "current" {}
data "aws_caller_identity" "current" {}

locals {
  partition = data.aws_partition.current.partition
  account   = data.aws_caller_identity.current.account_id

  # Named as the principal itself, a role would lose this trust when it is created again.
  home    = { AWS = "arn:${local.partition}:iam::${split(":", var.function_role_arn)[4]}:root" }
  callers = { ArnEquals = { "aws:PrincipalArn" = compact([var.function_role_arn, var.operator_role_arn]) } }

  boundary_arn = (
    var.permissions_boundary == null ? null :
    startswith(var.permissions_boundary, "arn:") ? var.permissions_boundary :
    "arn:${local.partition}:iam::${local.account}:policy/${var.permissions_boundary}"
  )
}

resource "aws_iam_role" "member" {
  name                 = var.role_name
  permissions_boundary = local.boundary_arn
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect    = "Allow"
        Action    = "sts:AssumeRole"
        Principal = local.home
        Condition = merge(
          local.callers,
          var.external_id == null ? {} : { StringEquals = { "sts:ExternalId" = var.external_id } },
        )
      },
      # A caller whose session has transitive tags or a source identity passes them on, and is refused without these.
      {
        Effect    = "Allow"
        Action    = ["sts:TagSession", "sts:SetSourceIdentity"]
        Principal = local.home
        Condition = local.callers
      },
    ]
  })
}

resource "aws_iam_role_policy" "member" {
  name = "find-clusters"
  role = aws_iam_role.member.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = "eks:ListClusters", Resource = "*" },
      { Effect = "Allow", Action = "eks:DescribeCluster", Resource = "arn:${local.partition}:eks:*:${local.account}:cluster/*" },
      { Effect = "Allow", Action = "lambda:InvokeFunction", Resource = "arn:${local.partition}:lambda:*:${local.account}:function:kubesweep-relay-*" },
    ]
  })
}
