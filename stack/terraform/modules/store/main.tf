# The archive is the only copy of what was deleted, so there is no force_destroy.
resource "aws_s3_bucket" "this" {
  bucket_prefix = lower("${var.stack}-")

  # So the key is destroyed only after the bucket, which refuses while it holds a copy.
  depends_on = [aws_kms_key.undo]
}

# The functions' role may overwrite an object, but cannot touch the version that it replaced.
resource "aws_s3_bucket_versioning" "this" {
  bucket = aws_s3_bucket.this.bucket

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "this" {
  bucket = aws_s3_bucket.this.bucket

  rule {
    apply_server_side_encryption_by_default {
      sse_algorithm = "AES256"
    }
  }
}

resource "aws_s3_bucket_ownership_controls" "this" {
  bucket = aws_s3_bucket.this.bucket

  rule {
    object_ownership = "BucketOwnerEnforced"
  }
}

resource "aws_s3_bucket_public_access_block" "this" {
  bucket = aws_s3_bucket.this.bucket

  block_public_acls       = true
  block_public_policy     = true
  ignore_public_acls      = true
  restrict_public_buckets = true
}

resource "aws_s3_bucket_lifecycle_configuration" "this" {
  bucket = aws_s3_bucket.this.bucket

  dynamic "rule" {
    # stack/store.yml gives the reasons for these periods.
    for_each = [
      { id = "archive", prefix = "archive/", days = var.retention_days, old_version_days = var.retention_days },
      { id = "undo", prefix = "undo/", days = var.retention_days, old_version_days = var.retention_days },
      { id = "reports", prefix = "reports/", days = var.retention_days, old_version_days = 1 },
      { id = "runs", prefix = "runs/", days = 3, old_version_days = 1 },
      { id = "status", prefix = "status/", days = null, old_version_days = 1 },
      { id = "damaged", prefix = "damaged/", days = null, old_version_days = 1 },
      { id = "fleet", prefix = "fleet.json", days = null, old_version_days = 1 },
    ]
    content {
      id     = rule.value.id
      status = "Enabled"

      filter {
        prefix = rule.value.prefix
      }

      expiration {
        days                         = rule.value.days
        expired_object_delete_marker = rule.value.days == null ? true : null
      }

      noncurrent_version_expiration {
        noncurrent_days = rule.value.old_version_days
      }
    }
  }

  depends_on = [aws_s3_bucket_versioning.this]
}

# Its default policy leaves it to IAM to say who may decrypt. The functions' role may not.
resource "aws_kms_key" "undo" {
  description         = "Encrypts the undo copies of ${var.stack}"
  enable_key_rotation = true
}

resource "aws_s3_bucket_policy" "this" {
  bucket = aws_s3_bucket.this.bucket
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Sid       = "TlsOnly"
        Effect    = "Deny"
        Principal = "*"
        Action    = "s3:*" # a refusal has to cover every action; no grant has a wildcard
        Resource  = [aws_s3_bucket.this.arn, "${aws_s3_bucket.this.arn}/*"]
        Condition = { Bool = { "aws:SecureTransport" = "false" } }
      },
      {
        Sid       = "UndoOnlyUnderItsKey"
        Effect    = "Deny"
        Principal = "*"
        Action    = "s3:PutObject"
        Resource  = "${aws_s3_bucket.this.arn}/undo/*"
        Condition = { ArnNotEquals = { "s3:x-amz-server-side-encryption-aws-kms-key-id" = aws_kms_key.undo.arn } }
      },
    ]
  })

  # S3 refuses one of the two when they are set at the same time.
  depends_on = [aws_s3_bucket_public_access_block.this]
}
