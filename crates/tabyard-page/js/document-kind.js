// Documents that a browser shows but that hold no text to read.

const TEXTUAL = /^text\/|^multipart\/related$|[/+](xml|json|(x-)?(java|ecma)script)$/;
const KINDS = new Map([
  ['application/pdf', 'a PDF'],
  ['image', 'an image'],
  ['audio', 'a sound'],
  ['video', 'a video'],
]);

/** A sentence on what the document is, or '' for HTML and text. */
export function documentNote() {
  const type = document.contentType;
  if (TEXTUAL.test(type)) return '';
  const kind = KINDS.get(type) ?? KINDS.get(type.split('/')[0]) ?? 'a file';
  return `This document is ${kind} (${type}), not a web page, and its content cannot be read as text here.`;
}
