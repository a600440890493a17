/** A value that decided something, and where it was set. */
export interface Setting {
  key: string;
  value: unknown;
  origin: string;
}
