export const STANDARD_TIER_BYTES = 4096;
const ADVANCED_TIER_BYTES = 8192;

/** Why Parameter Store would refuse this value for the parameter `name`, with the fix. */
export function whyRefused(name: string, value: string, isAdvanced: boolean): string | undefined {
  const size = Buffer.byteLength(value);
  const limit = isAdvanced ? ADVANCED_TIER_BYTES : STANDARD_TIER_BYTES;
  if (size > limit) {
    // The advanced tier is billed and cannot be left, so that step is the owner's to take.
    const orUpgrade =
      size > ADVANCED_TIER_BYTES
        ? ''
        : `, or move the parameter to the advanced tier (${ADVANCED_TIER_BYTES} bytes, billed)`;
    return `${name} holds ${limit} bytes and this is ${size}; drop comments, move overrides to the clusters' own parameters${orUpgrade}`;
  }
  if (value.trim() === '') return 'Parameter Store takes no empty value; write {} for the defaults';
  if (/\{\{.*\}\}/s.test(value))
    return 'Parameter Store takes no value with {{ and }} in it; put a space between the braces';
  return undefined;
}
