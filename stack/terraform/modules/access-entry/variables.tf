variable "cluster_name" {
  description = "An EKS cluster whose authentication mode is API or API_AND_CONFIG_MAP"
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[0-9A-Za-z][\\w-]{0,99}$", var.cluster_name))
    error_message = "Expected a cluster's name (not an ARN)."
  }
}

variable "principal_arn" {
  description = "The functions' role for a cluster in their own account, and the member role for any other"
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^arn:[a-z-]+:iam::\\d{12}:role/[\\w+=,.@/-]+$", var.principal_arn))
    error_message = "Expected the ARN of a role."
  }
}

variable "group" {
  description = "The group that kubesweep rbac binds"
  type        = string
  default     = "kubesweep"
  nullable    = false
}
