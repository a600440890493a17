output "arn" {
  description = "The access entry's ARN"
  value       = aws_eks_access_entry.this.access_entry_arn
}
