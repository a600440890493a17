variable "name_prefix" {
  description = "How the bucket's name begins"
  type        = string
}

variable "retention_days" {
  description = "How long the archive and reports are kept"
  type        = number
}
