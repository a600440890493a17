output "function_arn" {
  description = "The relay"
  value       = aws_lambda_function.relay.arn
}
