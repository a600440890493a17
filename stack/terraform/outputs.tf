output "function_role_arn" {
  description = "The principal of access entries in this account, and the role that member roles trust"
  value       = aws_iam_role.function.arn
}

output "ssm_prefix" {
  description = "Where the policy is read from"
  value       = local.ssm_prefix
}

output "store_url" {
  description = "The --store of kubesweep status, history and restore"
  value       = "s3://${module.store.name}"
}

output "undo_key_arn" {
  description = "KUBESWEEP_UNDO_KEY_ARN for the CLI. Whoever restores needs kms:Decrypt on it"
  value       = module.store.undo_key_arn
}

output "topic_arn" {
  description = "Subscribe to this for alerts and alarms"
  value       = aws_sns_topic.alerts.arn
}

output "dashboard_name" {
  description = "The CloudWatch dashboard"
  value       = aws_cloudwatch_dashboard.this.dashboard_name
}

output "state_machine_arn" {
  description = "Under stepfunctions, takes the same events as the sweep function"
  value       = one(aws_sfn_state_machine.this[*].arn)
}
