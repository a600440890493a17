variable "cluster_name" {
  description = "The EKS cluster"
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[0-9A-Za-z][\\w-]*$", var.cluster_name))
    error_message = "Expected the name of a cluster (not an ARN)."
  }
}

variable "cluster_endpoint" {
  description = "Its API server, the only place that the relay talks to. The private endpoint must be on"
  type        = string
  nullable    = false

  validation {
    condition     = startswith(var.cluster_endpoint, "https://")
    error_message = "Expected an https:// URL."
  }
}

variable "cluster_security_group_id" {
  description = "A security group of its control plane. It gets a rule that admits the relay on port 443"
  type        = string
  nullable    = false
}

variable "vpc_id" {
  description = "Its VPC"
  type        = string
  nullable    = false
}

variable "subnet_ids" {
  description = "Subnets of that VPC. They need no route to the internet"
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.subnet_ids) > 0
    error_message = "Expected at least one subnet."
  }
}

variable "permissions_boundary" {
  description = "The ARN of a policy that bounds the relay's role"
  type        = string
  default     = null
}
