output "name" {
  description = "The bucket's name"
  value       = aws_s3_bucket.this.bucket
}

output "arn" {
  description = "The bucket's ARN"
  value       = aws_s3_bucket.this.arn
}

output "undo_key_arn" {
  description = "The key of the undo copies"
  value       = aws_kms_key.undo.arn
}
