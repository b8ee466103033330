/** Why a call cannot go ahead. The reasons are those of `Refusal` on the Rust side. */
export class Refusal {
  /**
   * @param {string} reason
   * @param {string} [detail] The page's own words.
   * @param {number | null} [successor] The number that takes the place of a stale ref's.
   */
  constructor(reason, detail = '', successor = null) {
    this.reason = reason;
    this.detail = detail;
    this.successor = successor;
  }
}
