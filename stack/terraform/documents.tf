# The dashboard and the state machine are the CloudFormation stack's own files, with its placeholders filled in.
locals {
  placeholders = merge(
    {
      "AWS::Partition"          = local.partition
      "AWS::Region"             = local.region
      "AWS::AccountId"          = local.account
      "self:custom.stack"       = local.stack
      "self:custom.engine.logs" = join(" | ", [for name in local.scheduled_functions : "SOURCE '${aws_cloudwatch_log_group.function[name].name}'"])
      "setting:concurrency"     = var.concurrency
    },
    { for name, arn in local.function_arns : "${title(name)}LambdaFunction.Arn" => arn },
  )

  documents = {
    for name in concat(["dashboard"], local.has_state_machine ? ["state-machine"] : []) :
    name => jsonencode(yamldecode(join("", [
      # Each match is either a placeholder's name or plain text.
      for match in regexall("\\$\\{([^}]+)\\}|(\\$|[^$]+)", file("${path.module}/../${name}.yml")) :
      match[0] == null ? match[1] : local.placeholders[match[0]]
    ])))
  }
}
