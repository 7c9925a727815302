// Decimal numbers of any length. Sums and products are exact; only the methods that say so round.

const SYNTAX = /^([+-]?)(\d*)\.?(\d*)(?:e([+\- ]?\d+))?$/i;

/** Past this, one sum would stall the page. */
const MAX_EXPONENT = 1_000_000;

/** @param {number} exponent */
const tenTo = (exponent) => 10n ** BigInt(exponent);

/** The value is `digits` × 10^`exponent`. Instances never change. */
export class Decimal {
  /** @type {string | undefined} Kept, since spelling out a long number is slow. */
  #spelt;

  /**
   * @param {bigint} digits
   * @param {number} exponent
   */
  constructor(digits, exponent) {
    this.digits = digits;
    this.exponent = exponent;
  }

  /**
   * @param {string | number} value In a URL `1e+30` becomes `1e 30`, so that is accepted too.
   * @param {string} name What to call the value in an error.
   */
  static from(value, name = 'A coordinate') {
    const text = String(value).trim().replaceAll('−', '-');
    const [, sign, whole, fraction, power = '0'] = SYNTAX.exec(text) ?? [];
    if (!whole && !fraction) {
      throw new Error(`${name} must be a number such as -0.75 or 4e-100.`);
    }
    if (Math.abs(Number(power)) > MAX_EXPONENT) {
      throw new Error(`${name} must have an exponent within ±${MAX_EXPONENT}.`);
    }
    return new Decimal(BigInt(sign + whole + fraction), Number(power) - fraction.length);
  }

  /**
   * 2 to a power of any size, to 9 figures.
   * @param {number} power
   */
  static fromLog2(power) {
    const decades = power / Math.log2(10);
    const exponent = Math.floor(decades) - 8;
    return new Decimal(BigInt(Math.round(10 ** (decades - exponent))), exponent);
  }

  /** The power of ten of the leading digit. */
  get magnitude() {
    return this.exponent + this.#figures.length - 1;
  }

  /** Of the absolute value, at any exponent. */
  get log2() {
    const fraction = Number(`0.${this.#figures.slice(0, 17)}`);
    return Math.log2(fraction) + (this.magnitude + 1) * Math.log2(10);
  }

  get #figures() {
    return this.#spelt ??= String(this.digits < 0n ? -this.digits : this.digits);
  }

  /** @param {Decimal} other */
  plus(other) {
    const exponent = Math.min(this.exponent, other.exponent);
    const sum = this.digits * tenTo(this.exponent - exponent) +
      other.digits * tenTo(other.exponent - exponent);
    return new Decimal(sum, exponent);
  }

  /** @param {Decimal} other */
  minus(other) {
    return this.plus(new Decimal(-other.digits, other.exponent));
  }

  /** @param {number} factor */
  times(factor) {
    const { digits, exponent } = Decimal.from(factor);
    return new Decimal(this.digits * digits, this.exponent + exponent);
  }

  /**
   * The quotient, to 17 figures.
   * @param {Decimal} divisor
   */
  over(divisor) {
    const [top, bottom] = [this.withFigures(20), divisor.withFigures(20)];
    const digits = top.digits * tenTo(40) / bottom.digits;
    return new Decimal(digits, top.exponent - bottom.exponent - 40).withFigures(17);
  }

  /**
   * The quotient as an ordinary number, which may overflow or underflow.
   * @param {Decimal} divisor
   */
  ratio(divisor) {
    return Number(this.over(divisor));
  }

  /**
   * The nearest multiple of 10^`place`, without trailing zeros.
   * @param {number} place
   */
  roundedAt(place) {
    let { digits, exponent } = this;
    if (exponent < place) {
      const unit = tenTo(place - exponent);
      digits = (digits + (digits < 0n ? -unit : unit) / 2n) / unit;
      exponent = place;
    }
    if (digits === 0n) return new Decimal(0n, 0);
    if (digits % 10n !== 0n) return new Decimal(digits, exponent);
    const zeros = [...String(digits)].reverse().findIndex((figure) => figure !== '0');
    return new Decimal(digits / tenTo(zeros), exponent + zeros);
  }

  /** @param {number} count */
  withFigures(count) {
    return this.roundedAt(this.magnitude - count + 1);
  }

  /** Every digit, with an exponent only where it saves a run of zeros. */
  toString() {
    if (this.digits === 0n) return '0';
    const sign = this.digits < 0n ? '-' : '';
    const { magnitude } = this;
    const figures = this.#figures;
    if (magnitude < -4 || magnitude > 6) return `${sign}${withPoint(figures, 1)}e${magnitude}`;
    if (magnitude < 0) return sign + withPoint('0'.repeat(-magnitude) + figures, 1);
    return sign + withPoint(figures.padEnd(magnitude + 1, '0'), magnitude + 1);
  }
}

/**
 * @param {string} figures
 * @param {number} position
 */
function withPoint(figures, position) {
  const fraction = figures.slice(position);
  return fraction ? `${figures.slice(0, position)}.${fraction}` : figures;
}
