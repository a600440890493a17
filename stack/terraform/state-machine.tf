# Under the stepfunctions engine, a Distributed Map gives each cluster an invocation of its own.
resource "aws_sfn_state_machine" "this" {
  count = local.has_state_machine ? 1 : 0

  # A fixed name lets its own role refer to it without a cycle.
  name       = local.stack
  role_arn   = aws_iam_role.state_machine[0].arn
  definition = local.documents["state-machine"]

  depends_on = [aws_iam_role_policy.state_machine]
}

resource "aws_iam_role" "state_machine" {
  count = local.has_state_machine ? 1 : 0

  name                 = "${local.stack}-${local.region}-machine"
  assume_role_policy   = local.trust.states
  permissions_boundary = var.permissions_boundary
}

resource "aws_iam_role_policy" "state_machine" {
  count = local.has_state_machine ? 1 : 0

  name = "run"
  role = aws_iam_role.state_machine[0].name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid      = "InvokeHandlers"
        Effect   = "Allow"
        Action   = "lambda:InvokeFunction"
        Resource = [for name in local.scheduled_functions : local.function_arns[name]]
      },
      {
        Sid      = "ReadItems"
        Effect   = "Allow"
        Action   = "s3:GetObject"
        Resource = "${module.store.arn}/runs/*"
      },
      {
        Sid      = "StartChildren"
        Effect   = "Allow"
        Action   = "states:StartExecution"
        Resource = "${local.arn.states}:stateMachine:${local.stack}"
      },
      {
        Sid      = "FollowChildren"
        Effect   = "Allow"
        Action   = ["states:DescribeExecution", "states:StopExecution"]
        Resource = ["${local.arn.states}:execution:${local.stack}:*", "${local.arn.states}:execution:${local.stack}/*"]
      },
    ]
  })
}
