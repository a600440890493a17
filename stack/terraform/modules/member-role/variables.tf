variable "function_role_arn" {
  description = "The kubesweep module's output of that name"
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^arn:[a-z-]+:iam::\\d{12}:role/[\\w+=,.@/-]+$", var.function_role_arn))
    error_message = "Expected the ARN of a role."
  }
}

variable "role_name" {
  description = "The policy's clusters.roleName, and the kubesweep module's member_role"
  type        = string
  default     = "kubesweep"
  nullable    = false

  validation {
    condition     = can(regex("^[\\w+=,.@-]{1,64}$", var.role_name))
    error_message = "Expected a role name (not an ARN)."
  }
}

variable "external_id" {
  description = "The policy's clusters.externalId"
  type        = string
  default     = null

  validation {
    condition     = var.external_id == null ? true : can(regex("^[\\w+=,.@:/-]{2,}$", var.external_id)) && length(var.external_id) <= 1224
    error_message = "Expected 2 to 1224 letters, digits and characters of _+=,.@:/-."
  }
}

variable "operator_role_arn" {
  description = "A role in the functions' account that may also enter, to run the CLI on the fleet"
  type        = string
  default     = null

  validation {
    condition     = var.operator_role_arn == null ? true : can(regex("^arn:[a-z-]+:iam::\\d{12}:role/[\\w+=,.@/-]+$", var.operator_role_arn))
    error_message = "Expected the ARN of a role."
  }
}

variable "permissions_boundary" {
  description = "A policy that bounds the role: its ARN, or its name in this account"
  type        = string
  default     = null

  validation {
    condition     = var.permissions_boundary == null ? true : can(regex("^(arn:[a-z-]+:iam::(\\d{12}|aws):policy/)?[\\w+=,.@-][\\w+=,.@/-]*$", var.permissions_boundary))
    error_message = "Expected the ARN or the name of an IAM policy."
  }
}
