locals {
  descriptions = {
    sweep     = "Sweeps the fleet in one invocation"
    discover  = "Stores a run's policy and clusters"
    worker    = "Sweeps one cluster of a run"
    summarize = "Stores a run's report and sends its alert"
  }
  scheduled_functions = local.has_state_machine ? ["discover", "worker", "summarize"] : ["sweep"]
  # Under either engine, `sweep` takes the runs that are started by hand.
  functions = setunion(["sweep"], local.scheduled_functions)

  # Made from the names, so that a first plan already shows the rights and the state machine that hold them.
  function_arns = {
    for name in local.functions :
    name => "${local.arn.lambda}:function:${aws_lambda_function.this[name].function_name}"
  }

  dist    = "${path.module}/../../dist"
  entries = [for name in keys(local.descriptions) : "${name}.js"]
  code    = setunion(local.entries, fileset(local.dist, "chunks/*"), ["package.json", "THIRD-PARTY-NOTICES.txt"])
}

# The provider gives every entry the same time. With one mode too, only the files' contents decide the hash.
data "archive_file" "code" {
  type             = "zip"
  source_dir       = local.dist
  excludes         = setsubtract(fileset(local.dist, "**"), local.code)
  output_file_mode = "0644"
  output_path      = "${path.root}/.terraform/${local.stack}.zip"

  lifecycle {
    precondition {
      condition     = alltrue([for file in local.entries : fileexists("${local.dist}/${file}")])
      error_message = "kubesweep is not built. Run `npm ci` in ${abspath("${path.module}/../..")}."
    }
  }
}

resource "aws_cloudwatch_log_group" "function" {
  for_each = local.functions

  name              = "/aws/lambda/${local.stack}-${each.key}"
  retention_in_days = var.log_retention_days
}

resource "aws_lambda_function" "this" {
  for_each = local.functions

  function_name    = "${local.stack}-${each.key}"
  description      = local.descriptions[each.key]
  handler          = "${each.key}.handler"
  filename         = data.archive_file.code.output_path
  source_code_hash = data.archive_file.code.output_base64sha256
  runtime          = "nodejs24.x"
  architectures    = ["arm64"]
  memory_size      = var.memory
  timeout          = var.timeout
  role             = aws_iam_role.function.arn

  environment {
    variables = merge(
      {
        KUBESWEEP_SSM_PREFIX      = local.ssm_prefix
        KUBESWEEP_STORE           = "s3://${module.store.name}"
        KUBESWEEP_UNDO_KEY_ARN    = module.store.undo_key_arn
        KUBESWEEP_TOPIC_ARN       = aws_sns_topic.alerts.arn
        KUBESWEEP_STACK           = local.stack
        KUBESWEEP_CLUSTER_METRICS = tostring(var.cluster_metrics)
        KUBESWEEP_IN_VPC          = tostring(local.in_vpc)
        KUBESWEEP_SHORT_TLS_HELLO = tostring(var.short_tls_hello)
      },
      var.chat_topic_arn == null ? {} : { KUBESWEEP_CHAT_TOPIC_ARN = var.chat_topic_arn },
    )
  }

  dynamic "vpc_config" {
    for_each = local.in_vpc ? [true] : []
    content {
      subnet_ids         = var.subnet_ids
      security_group_ids = var.security_group_ids
    }
  }

  # The rights must be in force before Lambda joins the VPC, and until it has left.
  depends_on = [aws_iam_role_policy.function, aws_cloudwatch_log_group.function]
}

# The next scheduled run is the retry.
resource "aws_lambda_function_event_invoke_config" "sweep" {
  function_name                = aws_lambda_function.this["sweep"].function_name
  maximum_retry_attempts       = 0
  maximum_event_age_in_seconds = 300
}
