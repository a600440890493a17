data "aws_partition" "current" {}
data "aws_region" "current" {}
data "aws_caller_identity" "current" {}

locals {
  stack     = "kubesweep-${var.stage}"
  partition = data.aws_partition.current.partition
  region    = data.aws_region.current.region
  account   = data.aws_caller_identity.current.account_id

  has_state_machine = var.engine == "stepfunctions"
  in_vpc            = length(var.subnet_ids) > 0

  # How an ARN of each service begins, in this account and region.
  arn = {
    for service in ["lambda", "logs", "ssm", "states"] :
    service => "arn:${local.partition}:${service}:${local.region}:${local.account}"
  }
}

# A module of its own, so that one `terraform state rm` lets the archive and its key outlive the rest.
module "store" {
  source = "./modules/store"

  stack          = local.stack
  retention_days = var.retention_days
}
