# One cluster's relay, as `kubesweep relay` prints it. Its provider must be for the cluster's account and region.
data "aws_partition" "current" {}
data "aws_region" "current" {}
data "aws_caller_identity" "current" {}

locals {
  # A function's name has 64 characters at most.
  whole_name = "kubesweep-relay-${var.cluster_name}"
  name = (
    length(local.whole_name) <= 64 ? local.whole_name :
    "${substr(local.whole_name, 0, 55)}-${substr(sha256(var.cluster_name), 0, 8)}"
  )

  arn = {
    for service in ["lambda", "logs"] : service =>
    "arn:${data.aws_partition.current.partition}:${service}:${data.aws_region.current.region}:${data.aws_caller_identity.current.account_id}"
  }

  networking = [
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
  ]
}

resource "aws_security_group" "relay" {
  name_prefix = "kubesweep-relay-"
  description = local.name
  vpc_id      = var.vpc_id
}

resource "aws_vpc_security_group_egress_rule" "to_cluster" {
  security_group_id            = aws_security_group.relay.id
  referenced_security_group_id = var.cluster_security_group_id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}

resource "aws_vpc_security_group_ingress_rule" "from_relay" {
  description                  = local.name
  security_group_id            = var.cluster_security_group_id
  referenced_security_group_id = aws_security_group.relay.id
  ip_protocol                  = "tcp"
  from_port                    = 443
  to_port                      = 443
}

resource "aws_cloudwatch_log_group" "relay" {
  name              = "/aws/lambda/${local.name}"
  retention_in_days = 7
}

resource "aws_iam_role" "relay" {
  name_prefix          = "kubesweep-relay-"
  permissions_boundary = var.permissions_boundary
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "lambda.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role_policy" "relay" {
  name = "relay"
  role = aws_iam_role.relay.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect   = "Allow"
        Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
        Resource = "${local.arn.logs}:log-group:/aws/lambda/${local.name}:*"
      },
      { Sid = "ForTheLambdaService", Effect = "Allow", Action = local.networking, Resource = "*" },
      {
        Sid       = "NotForTheCode"
        Effect    = "Deny"
        Action    = local.networking
        Resource  = "*"
        Condition = { ArnLike = { "lambda:SourceFunctionArn" = "${local.arn.lambda}:function:${local.name}" } }
      },
    ]
  })
}

data "archive_file" "code" {
  type             = "zip"
  output_file_mode = "0644"
  output_path      = "${path.root}/.terraform/${local.name}.zip"

  source {
    filename = "index.mjs"
    content  = file("${path.module}/../../../../dist/relay.js")
  }
}

resource "aws_lambda_function" "relay" {
  function_name    = local.name
  description      = "Passes kubesweep's requests to one API server"
  handler          = "index.handler"
  filename         = data.archive_file.code.output_path
  source_code_hash = data.archive_file.code.output_base64sha256
  runtime          = "nodejs24.x"
  architectures    = ["arm64"]
  memory_size      = 512
  timeout          = 75
  role             = aws_iam_role.relay.arn

  environment {
    variables = { KUBESWEEP_RELAY_SERVER = var.cluster_endpoint }
  }

  vpc_config {
    subnet_ids         = var.subnet_ids
    security_group_ids = [aws_security_group.relay.id]
  }

  # The rights must be in force before Lambda joins the VPC, and until it has left.
  depends_on = [aws_iam_role_policy.relay, aws_cloudwatch_log_group.relay]
}
