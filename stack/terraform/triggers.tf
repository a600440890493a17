# Events reach the engine unchanged: the handler knows a parameter change by its envelope, and then only plans.
resource "aws_cloudwatch_event_rule" "schedule" {
  name                = "${local.stack}-schedule"
  description         = "Sweeps the fleet"
  schedule_expression = var.schedule
}

resource "aws_cloudwatch_event_rule" "parameter_change" {
  name        = "${local.stack}-parameter-change"
  description = "Checks an edit of the policy at once, with a plan"
  event_pattern = jsonencode({
    source      = ["aws.ssm"]
    detail-type = ["Parameter Store Change"]
    detail      = { name = [{ prefix = "${local.ssm_prefix}/" }] }
  })
}

locals {
  rules = {
    schedule         = aws_cloudwatch_event_rule.schedule
    parameter_change = aws_cloudwatch_event_rule.parameter_change
  }
}

resource "aws_cloudwatch_event_target" "engine" {
  for_each = local.rules

  rule      = each.value.name
  target_id = "engine"
  arn       = local.has_state_machine ? aws_sfn_state_machine.this[0].arn : local.function_arns.sweep
  role_arn  = one(aws_iam_role.trigger[*].arn)

  # By default an event is retried for a day, and would arrive among later ones.
  retry_policy {
    maximum_event_age_in_seconds = 300
    maximum_retry_attempts       = 3
  }

  depends_on = [aws_lambda_permission.trigger, aws_iam_role_policy.trigger]
}

resource "aws_lambda_permission" "trigger" {
  for_each = { for name, rule in local.rules : name => rule if !local.has_state_machine }

  action        = "lambda:InvokeFunction"
  function_name = aws_lambda_function.this["sweep"].function_name
  principal     = "events.amazonaws.com"
  source_arn    = each.value.arn
}

resource "aws_iam_role" "trigger" {
  count = local.has_state_machine ? 1 : 0

  name                 = "${local.stack}-${local.region}-trigger"
  assume_role_policy   = local.trust.events
  permissions_boundary = var.permissions_boundary
}

resource "aws_iam_role_policy" "trigger" {
  count = local.has_state_machine ? 1 : 0

  name = "start"
  role = aws_iam_role.trigger[0].name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "states:StartExecution", Resource = aws_sfn_state_machine.this[0].arn }]
  })
}
