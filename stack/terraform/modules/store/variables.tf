variable "stack" {
  description = "The stack's name, which the bucket's begins with"
  type        = string
}

variable "retention_days" {
  description = "How long the archive, undo copies and reports are kept"
  type        = number
}
