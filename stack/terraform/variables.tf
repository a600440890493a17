variable "stage" {
  description = "Resources are named kubesweep-STAGE"
  type        = string
  default     = "prod"
  nullable    = false

  validation {
    condition     = can(regex("^[a-zA-Z0-9-]{1,24}$", var.stage))
    error_message = "Expected at most 24 letters, digits and hyphens."
  }
}

variable "engine" {
  description = "lambda sweeps the fleet in one invocation; stepfunctions gives each cluster its own"
  type        = string
  default     = "lambda"
  nullable    = false

  validation {
    condition     = contains(["lambda", "stepfunctions"], var.engine)
    error_message = "Expected one of lambda, stepfunctions."
  }
}

variable "schedule" {
  description = "An EventBridge rate(...) or cron(...)"
  type        = string
  default     = "rate(15 minutes)"
  nullable    = false

  validation {
    condition     = can(regex("^(rate\\((1 (minute|hour|day)|([2-9]|[1-9]\\d+) (minute|hour|day)s)\\)|cron\\(\\S+( \\S+){5}\\))$", var.schedule))
    error_message = "Expected a schedule such as rate(1 hour), rate(15 minutes) or cron(0 3 * * ? *)."
  }
}

variable "memory" {
  description = "MB for each function"
  type        = number
  default     = 1024
  nullable    = false

  validation {
    condition     = var.memory % 1 == 0 && var.memory >= 128 && var.memory <= 10240
    error_message = "Expected a whole number from 128 to 10240."
  }
}

variable "timeout" {
  description = "Seconds for each function"
  type        = number
  default     = 900
  nullable    = false

  validation {
    condition     = var.timeout % 1 == 0 && var.timeout >= 30 && var.timeout <= 900
    error_message = "Expected a whole number from 30 to 900."
  }
}

variable "concurrency" {
  description = "Clusters at a time, under stepfunctions"
  type        = number
  default     = 50
  nullable    = false

  validation {
    condition     = var.concurrency % 1 == 0 && var.concurrency >= 1 && var.concurrency <= 1000
    error_message = "Expected a whole number from 1 to 1000."
  }
}

variable "ssm_prefix" {
  description = "Where in Parameter Store the policy is"
  type        = string
  default     = "/kubesweep"
  nullable    = false

  validation {
    condition     = can(regex("^\\s*/*[\\w.-][\\w./-]*\\s*$", var.ssm_prefix))
    error_message = "Expected a Parameter Store path such as /kubesweep."
  }
}

variable "member_role" {
  description = "The only role name that the functions may assume: the policy's clusters.roleName"
  type        = string
  default     = "kubesweep"
  nullable    = false

  validation {
    condition     = can(regex("^[\\w+=,.@-][\\w+=,.@/-]*$", var.member_role))
    error_message = "Expected a role name (not an ARN)."
  }
}

variable "retention_days" {
  description = "How long the archive and reports are kept"
  type        = number
  default     = 30
  nullable    = false

  validation {
    condition     = var.retention_days % 1 == 0 && var.retention_days >= 1 && var.retention_days <= 36500
    error_message = "Expected a whole number from 1 to 36500."
  }
}

variable "log_retention_days" {
  description = "How long logs are kept"
  type        = number
  default     = 30
  nullable    = false

  validation {
    condition     = contains([1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653], var.log_retention_days)
    error_message = "Expected one of 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653."
  }
}

variable "cluster_metrics" {
  description = "Whether to add two metrics for each cluster"
  type        = bool
  default     = false
  nullable    = false
}

variable "email" {
  description = "An address to subscribe to the topic"
  type        = string
  default     = null

  validation {
    condition     = var.email == null ? true : can(regex("^[^\\s@,]+@[^\\s@,]+$", var.email))
    error_message = "Expected one email address."
  }
}

variable "silence_hours" {
  description = "Hours without a whole run before the silence alarm. By default three intervals of the schedule"
  type        = number
  default     = null

  validation {
    condition     = var.silence_hours == null ? true : var.silence_hours % 1 == 0 && var.silence_hours >= 1 && var.silence_hours <= 168
    error_message = "Expected a whole number from 1 to 168."
  }

  validation {
    condition     = !startswith(var.schedule, "rate") || coalesce(var.silence_hours, local.default_silence_hours) * 60 > local.interval_minutes
    error_message = "The schedule would raise the alarm for silence. Runs must be less than silence_hours apart, which is at most 168."
  }
}

variable "kms_key_arn" {
  description = "The customer managed key of SecureString parameters"
  type        = string
  default     = null

  validation {
    condition     = var.kms_key_arn == null ? true : can(regex("^arn:[a-z-]+:kms:[a-z0-9-]+:\\d{12}:key/[\\w-]+$", var.kms_key_arn))
    error_message = "Expected the ARN of a KMS key (not of an alias)."
  }
}

variable "subnet_ids" {
  description = "Private subnets for the functions"
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for id in var.subnet_ids : can(regex("^subnet-[0-9a-f]+$", id))])
    error_message = "Expected ids such as subnet-0a1b2c3d."
  }
}

variable "security_group_ids" {
  description = "Security groups for the functions"
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for id in var.security_group_ids : can(regex("^sg-[0-9a-f]+$", id))])
    error_message = "Expected ids such as sg-0a1b2c3d."
  }

  validation {
    condition     = (length(var.subnet_ids) > 0) == (length(var.security_group_ids) > 0)
    error_message = "Give both subnet_ids and security_group_ids, or neither."
  }
}

variable "permissions_boundary" {
  description = "A policy that bounds every role"
  type        = string
  default     = null

  validation {
    condition     = var.permissions_boundary == null ? true : can(regex("^arn:[a-z-]+:iam::(\\d{12}|aws):policy/[\\w+=,.@/-]+$", var.permissions_boundary))
    error_message = "Expected the ARN of an IAM policy."
  }
}

variable "chat_topic_arn" {
  description = "A topic that gets each alert in the form that Slack and Teams channels accept"
  type        = string
  default     = null

  validation {
    condition     = var.chat_topic_arn == null ? true : can(regex("^arn:[a-z-]+:sns:[a-z0-9-]+:\\d{12}:[\\w-]+$", var.chat_topic_arn))
    error_message = "Expected the ARN of a standard SNS topic."
  }
}

variable "chat_key_arn" {
  description = "The customer managed key of the chat topic, if it is encrypted"
  type        = string
  default     = null

  validation {
    condition     = var.chat_key_arn == null ? true : can(regex("^arn:[a-z-]+:kms:[a-z0-9-]+:\\d{12}:key/[\\w-]+$", var.chat_key_arn))
    error_message = "Expected the ARN of a KMS key (not of an alias)."
  }

  validation {
    condition     = var.chat_key_arn == null || var.chat_topic_arn != null
    error_message = "Give chat_topic_arn too."
  }
}

variable "short_tls_hello" {
  description = "Whether to offer no post-quantum key in TLS, for a firewall that drops the longer hello"
  type        = bool
  default     = false
  nullable    = false
}

locals {
  ssm_prefix = "/${join("/", compact(split("/", trimspace(var.ssm_prefix))))}"

  # A cron schedule is taken to be daily.
  rate             = try(regex("^rate\\((\\d+) (minute|hour|day)", var.schedule), [1, "day"])
  interval_minutes = local.rate[0] * { minute = 1, hour = 60, day = 1440 }[local.rate[1]]

  # An alarm can look back a week at most.
  default_silence_hours = min(ceil(3 * local.interval_minutes / 60), 168)
  silence_hours         = coalesce(var.silence_hours, local.default_silence_hours)
}
