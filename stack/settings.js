// Plain JavaScript, since the Serverless CLI loads it without a compiler.
import * as z from 'zod';

const LOG_RETENTION_DAYS = [
  1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];
const MINUTES_IN = { minute: 1, hour: 60, day: 1440 };
// EventBridge wants the singular after 1 and the plural after any other number.
const SCHEDULE = /^(rate\((1 (minute|hour|day)|(?!1 )[1-9]\d* (minute|hour|day)s)\)|cron\(\S+( \S+){5}\))$/;
// The longest span that a CloudWatch alarm can look back on.
const MAX_SILENCE_HOURS = 168;

const matching = (pattern, expected) => z.string().regex(pattern).describe(expected);
const oneOf = (values, type = String) =>
  z
    .enum(values.map(String))
    .transform((text) => type(text))
    .describe(`one of ${values.join(', ')}`);
const between = (min, max) =>
  z
    .string()
    .regex(/^\d+$/)
    .transform(Number)
    .pipe(z.int().min(min).max(max))
    .describe(`a whole number from ${min} to ${max}`);
const idsOf = (kind) =>
  z
    .string()
    .transform((text) => text.split(/\s*,\s*/))
    .pipe(z.array(z.string().regex(new RegExp(`^${kind}-[0-9a-f]+$`))))
    .describe(`ids such as ${kind}-0a1b2c3d, separated by commas`);

const keyArn = matching(/^arn:[a-z-]+:kms:[a-z0-9-]+:\d{12}:key\/[\w-]+$/, 'the ARN of a KMS key (not of an alias)');

/** Each takes text, and its description says what text. */
const PARAMETERS = {
  engine: oneOf(['lambda', 'stepfunctions']),
  schedule: matching(SCHEDULE, 'a schedule such as rate(1 hour), rate(15 minutes) or cron(0 3 * * ? *)'),
  memory: between(128, 10240),
  timeout: between(30, 900),
  // To Step Functions, 0 means no bound.
  concurrency: between(1, 1000),
  ssmPrefix: z
    .string()
    .overwrite((text) => `/${text.split('/').filter(Boolean).join('/')}`)
    .regex(/^(\/[\w.-]+)+$/)
    .describe('a Parameter Store path such as /kubesweep'),
  memberRole: matching(/^[\w+=,.@-][\w+=,.@/-]*$/, 'a role name (not an ARN)'),
  retentionDays: between(1, 36500),
  logRetentionDays: oneOf(LOG_RETENTION_DAYS, Number),
  clusterMetrics: oneOf(['true', 'false']),
  email: matching(/^[^\s@,]+@[^\s@,]+$/, 'one email address'),
  silenceHours: between(1, MAX_SILENCE_HOURS),
  kmsKeyArn: keyArn,
  subnetIds: idsOf('subnet'),
  securityGroupIds: idsOf('sg'),
  permissionsBoundary: matching(/^arn:[a-z-]+:iam::(\d{12}|aws):policy\/[\w+=,.@/-]+$/, 'the ARN of an IAM policy'),
  chatTopicArn: matching(/^arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+$/, 'the ARN of a standard SNS topic'),
  chatKeyArn: keyArn,
  shortTlsHello: oneOf(['true', 'false']),
};

/** Hours between runs. A cron schedule is taken to be daily. */
function intervalOf(schedule) {
  const [, count, unit] = /^rate\((\d+) (minute|hour|day)/.exec(schedule) ?? [];
  return unit ? (Number(count) * MINUTES_IN[unit]) / 60 : 24;
}

function derivedFrom({ subnetIds, securityGroupIds, schedule = '', silenceHours }) {
  return {
    ...(subnetIds && { vpc: { subnetIds, securityGroupIds } }),
    inVpc: String(Boolean(subnetIds)),
    silenceHours: silenceHours ?? Math.min(Math.ceil(3 * intervalOf(schedule)), MAX_SILENCE_HOURS),
  };
}

const SETTINGS = z
  .strictObject(PARAMETERS)
  .partial()
  .refine(
    ({ subnetIds, securityGroupIds }) => Boolean(subnetIds) === Boolean(securityGroupIds),
    'subnetIds and securityGroupIds: give both or neither',
  )
  .refine(({ chatKeyArn, chatTopicArn }) => !chatKeyArn || chatTopicArn, 'chatKeyArn: give chatTopicArn too')
  .transform((settings) => ({ ...settings, ...derivedFrom(settings) }))
  .refine(({ schedule = '', silenceHours }) => !schedule.startsWith('rate') || silenceHours > intervalOf(schedule), {
    error: ({ input: { schedule, silenceHours } }) =>
      `schedule: ${schedule} would raise the alarm for ${silenceHours}h of silence (silenceHours)`,
  });

/** Checks the stack's parameters, and gives them the types that the templates need. */
export function parseSettings(typed) {
  const texts = Object.fromEntries(Object.entries(typed).map(([name, value]) => [name, String(value).trim()]));
  const parsed = SETTINGS.safeParse(texts);
  const problems = parsed.error?.issues.flatMap((issue) => describe(issue, texts)) ?? [];
  return { settings: parsed.data ?? {}, problems: [...new Set(problems)] };
}

function describe({ code, keys, path: [name], message }, texts) {
  if (code === 'unrecognized_keys')
    return keys.map((key) => `${key}: unknown parameter; the parameters are ${Object.keys(PARAMETERS).join(', ')}`);
  return name ? `${name}: expected ${PARAMETERS[name].description}, not "${texts[name]}"` : message;
}
