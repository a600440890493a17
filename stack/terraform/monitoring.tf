# Not encrypted: CloudWatch cannot publish to a topic under the AWS managed key.
resource "aws_sns_topic" "alerts" {
  name = local.stack
}

resource "aws_sns_topic_subscription" "email" {
  count = var.email == null ? 0 : 1

  topic_arn = aws_sns_topic.alerts.arn
  protocol  = "email"
  endpoint  = var.email
}

locals {
  run_alarms = {
    run-errors = {
      metric      = "RunErrors"
      description = "A run could not start, enter an account, or use the store or the topic. Its log says why."
    }
    failed-clusters = {
      metric      = "FailedClusters"
      description = "A cluster was not swept, or only in part. `kubesweep status` names it."
    }
  }

  crashes = {
    lambda = {
      namespace  = "AWS/Lambda"
      dimensions = { FunctionName = aws_lambda_function.this["sweep"].function_name }
      metrics    = { crashes = "Errors" }
      sums       = {}
    }
    stepfunctions = {
      namespace  = "AWS/States"
      dimensions = { StateMachineArn = one(aws_sfn_state_machine.this[*].arn) }
      metrics    = { failed = "ExecutionsFailed", timedOut = "ExecutionsTimedOut" }
      sums       = { crashes = "FILL(failed, 0) + FILL(timedOut, 0)" }
    }
  }[var.engine]
}

resource "aws_cloudwatch_metric_alarm" "run" {
  for_each = local.run_alarms

  alarm_name          = "${local.stack}-${each.key}"
  alarm_description   = each.value.description
  namespace           = "kubesweep"
  metric_name         = each.value.metric
  dimensions          = { service = local.stack }
  statistic           = "Maximum"
  period              = 300
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = 1
  evaluation_periods  = 1
  alarm_actions       = [aws_sns_topic.alerts.arn]
  ok_actions          = [aws_sns_topic.alerts.arn]

  # Between runs there is no data, and the last run's verdict stands.
  treat_missing_data = "ignore"
}

resource "aws_cloudwatch_metric_alarm" "crashes" {
  alarm_name          = "${local.stack}-crashes"
  alarm_description   = "A run ended without a report. It could not start, or ran out of time or memory."
  comparison_operator = "GreaterThanOrEqualToThreshold"
  threshold           = 1
  evaluation_periods  = 1
  treat_missing_data  = "ignore"
  alarm_actions       = [aws_sns_topic.alerts.arn]
  ok_actions          = [aws_sns_topic.alerts.arn]

  dynamic "metric_query" {
    for_each = local.crashes.sums
    content {
      id          = metric_query.key
      expression  = metric_query.value
      return_data = true
    }
  }

  dynamic "metric_query" {
    for_each = local.crashes.metrics
    content {
      id          = metric_query.key
      return_data = metric_query.key == "crashes"

      metric {
        namespace   = local.crashes.namespace
        metric_name = metric_query.value
        dimensions  = local.crashes.dimensions
        stat        = "Sum"

        # An error is dated at the start of its invocation, up to 15 minutes before it is known.
        period = 1800
      }
    }
  }
}

resource "aws_cloudwatch_metric_alarm" "silence" {
  alarm_name          = "${local.stack}-silence"
  alarm_description   = "No run has covered the fleet for ${local.silence_hours}h. It is paused, finds no cluster, or runs do not start or end."
  comparison_operator = "LessThanThreshold"
  threshold           = 1
  evaluation_periods  = local.silence_hours
  treat_missing_data  = "breaching"
  alarm_actions       = [aws_sns_topic.alerts.arn]
  ok_actions          = [aws_sns_topic.alerts.arn]

  # Unfilled, CloudWatch would look further back for data, and fire late.
  metric_query {
    id          = "filled"
    expression  = "FILL(sweeps, 0)"
    return_data = true
  }

  metric_query {
    id          = "sweeps"
    return_data = false

    metric {
      namespace   = "kubesweep"
      metric_name = "Sweeps"
      dimensions  = { service = local.stack }
      stat        = "Sum"
      period      = 3600
    }
  }
}

resource "aws_cloudwatch_dashboard" "this" {
  # Dashboard names are global.
  dashboard_name = "${local.stack}-${local.region}"
  dashboard_body = local.documents["dashboard"]
}
