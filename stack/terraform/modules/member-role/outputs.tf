output "role_arn" {
  description = "The principal of access entries in this account"
  value       = aws_iam_role.member.arn
}
