const ROLE =
  "the stream's role lacks a permission; deploy the stage again, and check key policies and Lake Formation grants";
const NO_TABLE = 'the table is missing, is not in format version 2, or is hidden from the role by Lake Formation';
const CONTRACT = "the handler's response breaks Firehose's contract; make it with defineTransform";

export const FAILED_IN_TRANSFORM = 'Lambda.ProcessingFailedStatus';

/** What each known code means. Firehose may add others at any time. */
const MEANINGS: Record<string, string> = {
  'Iceberg.MissingColumnWithinRecord':
    "the record has no key with exactly a required column's name; add a transform, or rename the key",
  'Iceberg.NoSuchTable': NO_TABLE,
  'Iceberg.InvalidTableName': NO_TABLE,
  'S3.AccessDenied': ROLE,
  'Glue.AccessDenied': ROLE,
  'Lambda.InvokeAccessDenied': ROLE,
  [FAILED_IN_TRANSFORM]: 'the transform failed these records, and says why in the folder reasons/ beside them',
  'Lambda.FunctionError': 'the transform crashed outside its function, such as while loading; see its log group',
  'Lambda.FunctionTimedOut': 'the transform ran out of time; raise its timeout or lower its bufferSize',
  'Lambda.JsonProcessingException': CONTRACT,
  'Lambda.MissingRecordId': CONTRACT,
  'Lambda.DuplicatedRecordId': CONTRACT,
  'Transform.UnreadableRecord': 'the record is not JSON; fix the producer, or give defineTransform a decode option',
  'Transform.Threw': "the transform's function threw",
  'Transform.InvalidRow': 'the row that the function returned does not fit the table',
  'Transform.ResponseTooLarge': "the batch outgrew Lambda's response; lower the transform's bufferSize",
};

export function meaningOf(code: string): string | undefined {
  return Object.hasOwn(MEANINGS, code) ? MEANINGS[code] : undefined;
}

/** Whether the record itself may be why the table did not take it. */
export function isAboutTheRecord(code: string): boolean {
  return code.startsWith('Iceberg.') && meaningOf(code) !== NO_TABLE;
}
