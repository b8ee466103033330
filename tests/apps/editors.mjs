// Code and rich-text editors with their usual helpers on. `texts()` is what their own models hold.

import { javascript } from '@codemirror/lang-javascript';
import { Editor } from '@tiptap/core';
import StarterKit from '@tiptap/starter-kit';
import { basicSetup, EditorView } from 'codemirror';
import * as monaco from 'monaco-editor';
import Quill from 'quill';
import 'quill/dist/quill.snow.css';

/** Longer than any editor draws at once. */
const OLD = Array.from({ length: 400 }, (_, n) => `  old(${n});`).join('\n');

function section(name) {
  const holder = Object.assign(document.createElement('section'), { ariaLabel: name });
  holder.style = 'height: 150px; border: 1px solid; overflow: auto';
  return document.body.appendChild(holder).appendChild(document.createElement('div'));
}

function code(name, options) {
  const parent = section(name);
  parent.style.height = '100%';
  return monaco.editor.create(parent, { value: OLD, language: 'python', ariaLabel: name, ...options });
}

window.MonacoEnvironment = { getWorker: () => new Worker('worker.js', { type: 'module' }) };
const [modern, classic] = [code('Monaco'), code('Classic Monaco', { editContext: false })];
const locked = code('Locked Monaco', { readOnly: true });
const named = EditorView.contentAttributes.of({ 'aria-label': 'CodeMirror' });
const mirror = new EditorView({
  doc: OLD,
  extensions: [basicSetup, javascript(), named],
  parent: section('CodeMirror'),
});
const tiptap = new Editor({
  element: section('Tiptap'),
  extensions: [StarterKit],
  content: '<p>Old <b>words</b></p><ul><li>and a list</li></ul>',
  editorProps: { attributes: { 'aria-label': 'Tiptap' } },
});
const quill = new Quill(section('Quill'), { theme: 'snow' });
quill.root.ariaLabel = 'Quill';
quill.setText('Old words\nin two lines');

window.texts = () => ({
  Monaco: modern.getValue(),
  'Classic Monaco': classic.getValue(),
  'Locked Monaco': locked.getValue(),
  CodeMirror: mirror.state.doc.toString(),
  Tiptap: tiptap.getText({ blockSeparator: '\n' }),
  Quill: quill.getText().slice(0, -1),
});
