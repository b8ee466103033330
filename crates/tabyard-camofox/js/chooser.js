// Finding the file input behind a button, without letting its chooser open.

/**
 * Passes on the input of each chooser that the window would open, until the returned function is called.
 * @param {typeof globalThis} view
 * @param {(input: HTMLInputElement) => void} found
 */
export function interceptChoosers(view, found) {
  const takes = (/** @type {unknown} */ target) => {
    const isFileInput = target instanceof view.HTMLInputElement && target.type === 'file';
    if (isFileInput) found(target);
    return isFileInput;
  };
  const onClick = (/** @type {Event} */ event) => takes(event.composedPath()[0]) && event.preventDefault();
  view.addEventListener('click', onClick, true);

  // An input that is not in the document, or is opened without a click, sends the window no event.
  const inputs = view.HTMLInputElement.prototype;
  const { click, showPicker } = inputs;
  inputs.click = function () {
    if (this.isConnected || !takes(this)) click.call(this);
  };
  inputs.showPicker = function () {
    if (!takes(this)) showPicker.call(this);
  };
  return () => {
    view.removeEventListener('click', onClick, true);
    Reflect.deleteProperty(inputs, 'click');
    inputs.showPicker = showPicker;
  };
}
