import { PublishCommand, SNSClient } from '@aws-sdk/client-sns';
import type { AwsSession } from './session.ts';

/** The region that this process works in, be it from the environment or from a profile. */
export function ownRegion(session: AwsSession): Promise<string | undefined> {
  return new SNSClient(session.clientConfig()).config.region().catch(() => undefined);
}

export async function publish(
  session: AwsSession,
  topicArn: string,
  { subject, text }: { subject: string; text: string },
): Promise<void> {
  const client = new SNSClient({ ...session.clientConfig(), region: topicArn.split(':')[3] });
  const command = new PublishCommand({ TopicArn: topicArn, Subject: subject, Message: text });
  const hint = `Check that ${topicArn} exists and that sns:Publish is allowed on it. The next run sends the message again.`;
  await session.call('send the alert', hint, (options) => client.send(command, options));
}
