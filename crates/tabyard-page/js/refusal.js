/** Why a call cannot go ahead. The reasons are those of `Refusal` on the Rust side. */
export class Refusal {
  /**
   * @param {string} reason
   * @param {string} [detail] The page's own words.
   */
  constructor(reason, detail = '') {
    this.reason = reason;
    this.detail = detail;
  }
}
